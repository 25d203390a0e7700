/*
 * glob.h: path patterns.
 *
 * A pattern is an absolute path in which "*" and "?" stay within a component, a component of
 * two stars spans any number, "[a-f]" is a set, and a backslash makes the next character plain.
 */
#pragma once

#include "platform/base/arena.h"

bool glob_is_pattern(const char *text);
/* The pattern that matches just this text. */
char *glob_escape(struct arena *arena, const char *text);
char *glob_unescape(struct arena *arena, const char *pattern);
/* The directory that the pattern's leading plain components name. */
char *glob_root(struct arena *arena, const char *pattern);

/* Matches one component against one component. */
bool glob_match_name(const char *pattern, const char *name);
/* Whether the pattern matches path or one of its ancestors. */
bool glob_covers(const char *pattern, const char *path);
