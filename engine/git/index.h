/* index.h: what a repository tracks. */
#pragma once

#include "engine/git/ask.h"

/* Whether the index of the checkout at root certainly does not hold the file. */
bool git_is_untracked(const char *root, const char *path);
/* Appends the paths, below root, of the submodules that git looks into. */
enum git_result git_index_submodules(struct arena *arena, const char *state, const char *root,
				     strings *paths, struct error *err);

/* Those of the tracked names whose files differ from the index; all of them, if git cannot tell. */
strings git_modified_among(struct arena *arena, const char *root, const strings *names);
