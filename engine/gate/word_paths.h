/* word_paths.h: the paths that a shell word names. */
#pragma once

#include "engine/gate/analysis.h"

struct word_path {
	const char *path;    /* absolute, with its ".." still in it */
	const char *pattern; /* NULL unless it globs */
};

typedef VEC(struct word_path) word_paths;

/* Adds what word may name, with "~", $HOME, $PWD and braces expanded. False if it may name more. */
bool word_paths_expand(const struct analysis *analysis, const struct invocation *invocation,
		       const struct word *word, word_paths *found);
/* The same, with globs also expanded against the disk. */
bool word_paths_expand_globs(const struct analysis *analysis, const struct invocation *invocation,
			     const struct word *word, strings *paths);
bool is_in_working_directories(const struct analysis *analysis, const char *path);
