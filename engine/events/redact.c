/* redact.c: telling secrets by name and by shape, and keeping them out of what is shown. */
#include "engine/events/redact.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "platform/base/jwt.h"
#include "platform/base/text.h"

enum { MIN_SECRET = 4, MIN_GUESSED_SECRET = 8 }; /* shorter ones would match by chance */

static bool has_secret_word(struct arena *arena, const char *name) {
	char *upper = arena_strdup(arena, name);

	for (char *each = upper; *each != '\0'; each++)
		*each = (char)toupper((unsigned char)*each);
	strings words = strings_split(arena, upper, "_");
	vec_each (word, &words)
		if (text_among(*word, "TOKEN SECRET PASSWORD PASSWD PASS KEY APIKEY AUTH "
				      "CREDENTIAL CREDENTIALS"))
			return true;
	return false;
}

/* The "@" that ends the user info of the URL whose "://" is at marker, or NULL. */
static const char *user_info_end(const char *marker) {
	return memrchr(marker + 3, '@', strcspn(marker + 3, "/ \t\n"));
}

static bool has_url_password(const char *value) {
	for (const char *marker = value; (marker = strstr(marker, "://")) != NULL; marker += 3) {
		const char *at = user_info_end(marker);
		const char *colon = strchr(marker + 3, ':');

		if (at != NULL && colon != NULL && colon + 1 < at)
			return true;
	}
	return false;
}

static bool has_token(struct arena *arena, const char *value) {
	spans candidates = {0};

	jwt_candidates(arena, value, strlen(value), &candidates);
	vec_each (span, &candidates) {
		auto_json cJSON *claims = jwt_claims(
			arena_strndup(arena, value + span->start, span->end - span->start));

		if (claims != NULL)
			return true;
	}
	return false;
}

bool looks_secret(const char *name, const char *value) {
	auto_arena struct arena arena = {0};

	return has_secret_word(&arena, name) || has_url_password(value) ||
	       (strstr(value, "-----BEGIN ") != NULL && strstr(value, "PRIVATE KEY") != NULL) ||
	       has_token(&arena, value);
}

const char *url_without_login(struct arena *arena, const char *url) {
	const char *marker = strstr(url, "://");
	const char *at = marker != NULL ? user_info_end(marker) : NULL;

	return at != NULL ? arena_printf(arena, "%.*s://%s", (int)(marker - url), url, at + 1)
			  : url;
}

const char *redact_secret(struct arena *arena, const char *text, const char *secret) {
	if (secret == NULL || strlen(secret) < MIN_SECRET || strstr(text, secret) == NULL)
		return text;

	auto_buffer struct buffer clean = {0};
	for (const char *found; (found = strstr(text, secret)) != NULL;
	     text = found + strlen(secret))
		buffer_printf(&clean, "%.*s[hidden]", (int)(found - text), text);
	buffer_add_text(&clean, text);
	return buffer_copy(arena, &clean);
}

static const char *without_secret_variables(struct arena *arena, const char *text) {
	for (char **variable = environ; *variable != NULL; variable++) {
		const char *equals = strchrnul(*variable, '=');
		const char *value = equals + (*equals == '=');

		if (strlen(value) < MIN_GUESSED_SECRET || value[0] == '/' ||
		    strstr(text, value) == NULL)
			continue;
		if (looks_secret(arena_strndup(arena, *variable, (size_t)(equals - *variable)),
				 value))
			text = redact_secret(arena, text, value);
	}
	return text;
}

/* Before a URL's "@" stands a password, a token, or a short name such as "git". */
static const char *without_url_logins(struct arena *arena, const char *text) {
	for (size_t done = 0; strstr(text + done, "://") != NULL;) {
		const char *login = strstr(text + done, "://") + strlen("://");
		const char *at = memrchr(login, '@', strcspn(login, "/ '\""));
		size_t length = at != NULL ? (size_t)(at - login) : 0;

		done = (size_t)(login - text);
		if (length > MIN_GUESSED_SECRET || memchr(login, ':', length) != NULL)
			text = arena_printf(arena, "%.*s[hidden]%s", (int)done, text, at);
	}
	return text;
}

const char *redact_guessed(struct arena *arena, const char *text) {
	return without_url_logins(arena, without_secret_variables(arena, text));
}
