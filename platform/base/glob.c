/* glob.c: matching path patterns against text. */
#include "platform/base/glob.h"

#include <string.h>

#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/utf8.h"

bool glob_is_pattern(const char *text) {
	for (; *text != '\0'; text++) {
		if (*text == '\\' && text[1] != '\0')
			text++;
		else if (*text == '*' || *text == '?' ||
			 (*text == '[' && strchr(text, ']') != NULL))
			return true;
	}
	return false;
}

char *glob_escape(struct arena *arena, const char *text) {
	char *pattern = arena_alloc(arena, strlen(text) * 2 + 1);

	for (char *next = pattern; *text != '\0'; *next++ = *text++)
		if (strchr("*?[\\", *text) != NULL)
			*next++ = '\\';
	return pattern;
}

char *glob_unescape(struct arena *arena, const char *pattern) {
	char *text = arena_alloc(arena, strlen(pattern) + 1);

	for (char *next = text; *pattern != '\0'; *next++ = *pattern++)
		if (*pattern == '\\' && pattern[1] != '\0')
			pattern++;
	return text;
}

char *glob_root(struct arena *arena, const char *pattern) {
	while (glob_is_pattern(pattern) && strchr(pattern, '/') != NULL)
		pattern = path_parent(arena, pattern);
	return glob_unescape(arena, pattern);
}

/* A byte that is not UTF-8 counts as one character. */
static uint32_t next_character(const char **text) {
	uint32_t character = (unsigned char)**text;
	size_t length = character < 0x80 ? 1 : utf8_decode(*text, 4, &character);

	*text += length > 0 ? length : 1;
	return character;
}

static uint32_t next_plain(const char **pattern) {
	if (**pattern == '\\' && (*pattern)[1] != '\0')
		(*pattern)++;
	return next_character(pattern);
}

/* Tests character against the first element of *pattern, and steps over that element. */
static bool match_element(const char **pattern, uint32_t character) {
	const char *next = *pattern + 1;

	if (**pattern == '?') {
		*pattern = next;
		return true;
	}
	if (**pattern == '[') {
		bool negated = *next == '!' || *next == '^';
		bool found = false;

		next += negated;
		for (const char *first = next; *next != '\0' && (*next != ']' || next == first);) {
			uint32_t low = next_plain(&next);
			uint32_t high = low;

			if (next[0] == '-' && next[1] != ']' && next[1] != '\0') {
				next++;
				high = next_plain(&next);
			}
			found |= character >= low && character <= high;
		}
		if (*next == ']') {
			*pattern = next + 1;
			return found != negated;
		}
	}
	return next_plain(pattern) == character;
}

bool glob_match_name(const char *pattern, const char *name) {
	const char *after_star = NULL;
	const char *retry = NULL;

	while (*name != '\0') {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = name;
		} else if (*pattern == '\0' || !match_element(&pattern, next_character(&name))) {
			if (after_star == NULL)
				return false;
			next_character(&retry);
			pattern = after_star;
			name = retry;
		}
	}
	return pattern[strspn(pattern, "*")] == '\0';
}

bool glob_covers(const char *pattern, const char *path) {
	auto_arena struct arena arena = {0};
	strings wanted = strings_split(&arena, pattern, "/");
	strings names = strings_split(&arena, path, "/");
	size_t after_stars = 0;
	size_t retry = 0;

	for (size_t at = 0, name = 0; at < wanted.count;) {
		if (text_equal(wanted.items[at], "**")) {
			after_stars = ++at;
			retry = name;
		} else if (name < names.count &&
			   glob_match_name(wanted.items[at], names.items[name])) {
			at++;
			name++;
		} else if (after_stars > 0 && retry < names.count) {
			at = after_stars;
			name = ++retry;
		} else {
			return false;
		}
	}
	return true;
}
