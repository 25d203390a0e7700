/* programs.h: the files that a command in git's configuration would run. */
#pragma once

#include "platform/base/arena.h"

/*
 * The programs that line names by a path, present or not, and the scripts that it hands to an
 * interpreter. Relative paths start at base. What those run in turn is not followed.
 */
strings git_programs_in(struct arena *arena, const char *home, const char *base, const char *line);
