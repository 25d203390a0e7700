/*
 * glob.h: path patterns.
 *
 * A pattern is an absolute path in which "*" and "?" stay within a component, a component of
 * two stars spans any number, "[a-f]" is a set, and a backslash makes the next character plain.
 */
#pragma once

#include <sys/types.h>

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

struct glob_match {
	size_t pattern;	  /* its index */
	const char *path; /* borrowed for the call */
	mode_t type;	  /* S_IFMT bits of path itself */
	bool via_link;	  /* path or an ancestor is a symbolic link */
	bool unlistable;  /* not a match, but a directory that could hold one */
};

/* Finds what the patterns match on disk, listing each directory once however many there are. */
void glob_walk(const strings *patterns, void (*found)(const struct glob_match *, void *context),
	       void *context);
