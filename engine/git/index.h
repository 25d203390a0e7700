/* index.h: which files a repository tracks. */
#pragma once

#include <stdbool.h>

/* Whether the index of the checkout at root certainly does not hold the file. */
bool git_is_untracked(const char *root, const char *path);
