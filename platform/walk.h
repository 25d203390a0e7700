/* walk.h: finding what path patterns match on the disk. */
#pragma once

#include <sys/types.h>

#include "platform/base/arena.h"

struct glob_match {
	size_t pattern;	  /* its index */
	const char *path; /* borrowed for the call */
	mode_t type;	  /* S_IFMT bits of path itself */
	bool via_link;	  /* path or an ancestor is a symbolic link */
	bool unlistable;  /* not a match, but a directory that could hold one */
};

typedef void glob_handler(const struct glob_match *match, void *context);

/*
 * Lists each directory once at most, however many patterns there are. With a state directory, it
 * lists only what has changed since the last walk for these patterns. Returns false if it has
 * left out directories because there were too many; those count as unlistable.
 */
bool glob_walk(const strings *patterns, const char *state, glob_handler *found, void *context);
