/* regex.h: "extract" patterns: JavaScript's syntax, on PCRE2, with limits on their work. */
#pragma once

#include "platform/base/arena.h"
#include "platform/base/error.h"

struct span {
	size_t start, end;
};

typedef VEC(struct span) spans;

/* Whether it compiles and has a group 1. err->text continues a sentence about the pattern. */
bool regex_check(const char *pattern, struct error *err);

enum regex_result { REGEX_OK, REGEX_RAN_AWAY, REGEX_GROUP_UNSET };

/* Appends group 1 of each match, in order, leaving out empty and overlapping ones. */
enum regex_result regex_captures(struct arena *arena, const char *pattern, const char *text,
				 size_t size, spans *captures);
