/* protected_git.h: protecting what the host's git would obey or run. */
#pragma once

#include "engine/policy/paths.h"

/* Starts a survey of the repositories that these rules let a command change. */
void protected_git_begin(const struct paths *paths, struct arena *arena,
			 const struct git_survey *earlier, struct git_survey *survey);
/* Protects what paths->git has found. False if that is not all there is. */
bool protected_git_add(struct paths *paths, struct error *err);
