/* protected_git.h: protecting what the host's git would obey or run. */
#pragma once

#include "engine/policy/paths.h"

/* Starts a survey of the repositories that these rules let a command change. */
void protected_git_begin(const struct paths *paths, struct arena *arena,
			 const struct git_survey *earlier, struct git_survey *survey);
/* Protects what paths->git has found. False if that is not all there is. */
bool protected_git_add(struct paths *paths, struct error *err);

/* Whether git may save its configuration, to a stand-in. */
bool protected_git_has_stand_ins(const struct settings *settings);

/* Whether a real path is such a file, and no entry of the user's denies, hides or masks it. */
bool protected_git_could_stand_in(const struct paths *paths, const char *path);
