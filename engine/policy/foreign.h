/* foreign.h: finding what a staged command may write, but has another owner or group. */
#pragma once

#include "engine/policy/paths.h"

/* Returns the directories, and sets *any if there is such a directory or file. */
strings paths_find_foreign(struct paths *paths, bool *any);
