/* url_glob.h: patterns for the path of a URL. Both sides come decoded and folded. */
#pragma once

#include "platform/base/arena.h"

enum { MAX_URL_PATH = 8192 };

struct glob_token {
	enum { GLOB_TEXT, GLOB_ONE, GLOB_SET, GLOB_NAME, GLOB_ANYTHING, GLOB_DIRECTORIES } kind;
	const char *text; /* the plain text, or a set's members */
	size_t length;
};

struct url_glob {
	VEC(struct glob_token) tokens;
	const char *followers; /* a match may go on past the pattern, after one of these */
	const char *longest;   /* of its plain texts */
	uint64_t signature;    /* a path that it matches has all these bits in its own */
};

/* Every text is a pattern. One that restricts reaches further than one that grants. */
const struct url_glob *url_glob_compile(struct arena *arena, const char *pattern, bool restricts);
/* Never backtracks. path has MAX_URL_PATH bytes at most. */
bool url_glob_matches(const struct url_glob *glob, const char *path);
/* One bit for each pair of neighbouring bytes. It rules out most patterns at a glance. */
uint64_t url_signature(const char *text, size_t length);
