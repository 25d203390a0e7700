/* scrub.c: telling secrets from other variables, by name and by shape. */
#include "engine/secrets/scrub.h"

#include <ctype.h>
#include <string.h>

#include "platform/base/jwt.h"
#include "platform/base/text.h"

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

static bool is_numbered(const char *name, const char *prefix) {
	uint64_t number;

	return text_starts(name, prefix) && text_number(name + strlen(prefix), UINT32_MAX, &number);
}

static const char *without_user_info(struct arena *arena, const char *url) {
	const char *marker = strstr(url, "://");
	const char *at = marker != NULL ? user_info_end(marker) : NULL;

	return at != NULL ? arena_printf(arena, "%.*s://%s", (int)(marker - url), url, at + 1)
			  : url;
}

const char *scrub_value(struct arena *arena, const char *name, const char *value) {
	static const char kept[] =
		"GITHUB_TOKEN GH_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN "
		"HTTP_PROXY HTTPS_PROXY GIT_CONFIG_COUNT";

	if (text_among(name, kept) || is_numbered(name, "GIT_CONFIG_KEY_") ||
	    is_numbered(name, "GIT_CONFIG_VALUE_"))
		return value;
	if (text_among(name, "PIP_INDEX_URL NPM_CONFIG_REGISTRY"))
		return without_user_info(arena, value);
	return text_equal(name, "CLAUDE_CONFIG_DIR") || looks_secret(name, value) ? NULL : value;
}
