/* url_glob.c: patterns for the path of a URL. */
#include "platform/net/url_glob.h"

#include <string.h>

#include "platform/base/text.h"
#include "platform/base/utf8.h"

uint64_t url_signature(const char *text, size_t length) {
	uint64_t bits = 0;

	for (size_t i = 1; i < length; i++)
		bits |= UINT64_C(1)
			<< ((unsigned char)text[i - 1] * 37U + (unsigned char)text[i]) % 64;
	return bits;
}

/* Takes the next member of a set, as a range. Returns its size, or 0 at the end. */
static size_t read_range(const char *members, size_t length, uint32_t *from, uint32_t *to) {
	size_t size = length > 0 ? utf8_decode(members, length, from) : 0;

	if (size > 0 && size + 1 < length && members[size] == '-')
		return size + 1 + utf8_decode(members + size + 1, length - size - 1, to);
	*to = *from;
	return size;
}

/* Brackets that are empty, stay open or hold a backward range are plain text. */
static bool is_set(const char *members, size_t length) {
	uint32_t from = 0, to = 0;

	for (size_t at = 0, size; (size = read_range(members + at, length - at, &from, &to)) > 0;
	     at += size)
		if (from > to)
			return false;
	return length > 0 && members[length] == ']';
}

static bool set_holds(const struct glob_token *set, uint32_t character) {
	uint32_t from = 0, to = 0;

	for (size_t at = 0, size;
	     (size = read_range(set->text + at, set->length - at, &from, &to)) > 0; at += size)
		if (from <= character && character <= to)
			return true;
	return false;
}

static size_t add_stars(struct arena *arena, struct url_glob *glob, const char *text,
			bool restricts) {
	size_t count = strspn(text, "*");
	bool directories = count >= 2 && text[count] == '/';
	size_t others = directories ? count - 2 : count;

	/* What looks like two segments may be one to the server, with a %2F in it. */
	if (others > 0)
		vec_push(arena, &glob->tokens,
			 (struct glob_token){others > 1 || restricts ? GLOB_ANYTHING : GLOB_NAME});
	if (directories)
		vec_push(arena, &glob->tokens, (struct glob_token){GLOB_DIRECTORIES});
	return count + directories;
}

static size_t add_text(struct arena *arena, struct url_glob *glob, const char *text) {
	size_t length = 1 + strcspn(text + 1, "*?[");

	vec_push(arena, &glob->tokens, (struct glob_token){GLOB_TEXT, text, length});
	glob->signature |= url_signature(text, length);
	if (length > strlen(glob->longest))
		glob->longest = arena_strndup(arena, text, length);
	return length;
}

const struct url_glob *url_glob_compile(struct arena *arena, const char *pattern, bool restricts) {
	struct url_glob *glob = arena_new(arena, struct url_glob);
	size_t length = strlen(pattern) - (text_ends(pattern, "/**") ? 3 : 0);

	length -= length > 0 && pattern[length - 1] == '/';
	bool exact = pattern[length] == '\0' && strpbrk(pattern, "*?[]") != NULL;
	/* Many servers route "/a.json" and "/a;b" as "/a". */
	*glob = (struct url_glob){.followers = restricts ? "/.;" : exact ? "" : "/", .longest = ""};
	for (const char *at = arena_strndup(arena, pattern, length); *at != '\0';) {
		size_t members = *at == '[' ? strcspn(at + 1, "]") : 0;

		if (*at == '*') {
			at += add_stars(arena, glob, at, restricts);
		} else if (*at == '?') {
			vec_push(arena, &glob->tokens, (struct glob_token){GLOB_ONE});
			at++;
		} else if (is_set(at + 1, members)) {
			vec_push(arena, &glob->tokens,
				 (struct glob_token){GLOB_SET, at + 1, members});
			at += members + 2;
		} else {
			at += add_text(arena, glob, at);
		}
	}
	return glob;
}

/* How much of text a token takes that is no star; 0 if it does not match there. */
static size_t match_fixed(const struct glob_token *token, const char *text, size_t length) {
	uint32_t character;

	if (token->kind == GLOB_TEXT)
		return strncmp(text, token->text, token->length) == 0 ? token->length : 0;

	size_t size = length > 0 ? utf8_decode(text, length, &character) : 0;
	return size > 0 && (token->kind == GLOB_SET ? set_holds(token, character) : *text != '/')
		       ? size
		       : 0;
}

/* ends[i] says whether the tokens so far can end at path[i]. Returns whether any is left. */
static bool advance(const struct glob_token *token, const char *path, size_t length, bool *ends) {
	bool any = false;

	for (size_t i = length + 1, size; token->kind <= GLOB_SET && i-- > 0; ends[i] = false)
		if (ends[i] && (size = match_fixed(token, path + i, length - i)) > 0)
			any = ends[i + size] = true;
	for (size_t i = 0; token->kind > GLOB_SET && i < length; i++) {
		any |= ends[i];
		ends[i + 1] |= token->kind == GLOB_NAME
				       ? ends[i] && path[i] != '/'
				       : any && (token->kind == GLOB_ANYTHING || path[i] == '/');
	}
	return any || ends[length];
}

bool url_glob_matches(const struct url_glob *glob, const char *path) {
	bool ends[MAX_URL_PATH + 1];

	if (strstr(path, glob->longest) == NULL)
		return false;

	size_t length = strnlen(path, MAX_URL_PATH);
	memset(ends, false, length + 1);
	ends[0] = true;
	vec_each (token, &glob->tokens)
		if (!advance(token, path, length, ends))
			return false;
	for (size_t i = 0; i <= length; i++)
		if (ends[i] && strchr(glob->followers, path[i]) != NULL)
			return true;
	return false;
}
