/* ignore.h: keeping a file out of git. */
#pragma once

#include "engine/git/repository.h"
#include "platform/base/error.h"

/* Adds pattern to the user's global excludes, unless something ignores path already. */
bool git_ignore(const struct repository *git, const char *home, const char *path,
		const char *pattern, struct error *err);
