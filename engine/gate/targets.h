/* targets.h: the paths that a shell word names. */
#pragma once

#include "engine/gate/analysis.h"

struct target {
	const char *path;    /* absolute, with its ".." still in it */
	const char *pattern; /* NULL unless it globs */
};

typedef VEC(struct target) targets;

/* Adds what word may name, with "~", $HOME, $PWD and braces expanded. False if it may name more. */
bool targets_expand(const struct analysis *analysis, const struct invocation *invocation,
		    const struct word *word, targets *found);
/* The same, with globs also expanded against the disk. */
bool targets_expand_globs(const struct analysis *analysis, const struct invocation *invocation,
			  const struct word *word, strings *paths);
bool target_in_working_directories(const struct analysis *analysis, const char *path);
