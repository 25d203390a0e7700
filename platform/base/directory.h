/* directory.h: making, opening and listing directories. On failure errno says why. */
#pragma once

#include <sys/types.h>

#include "platform/base/arena.h"

bool make_directories(const char *path, mode_t mode);
/* The names in a directory, sorted; none if it cannot be listed. */
strings directory_names(struct arena *arena, const char *path);
/* The same, less the names that are known not to be directories. */
strings directory_subdirectories(struct arena *arena, const char *path);
/* These follow no link. Two return a descriptor or -1, the second creating what is missing. */
int directory_open(int parent, const char *path);
int directory_make(int parent, const char *path);
strings directory_list(struct arena *arena, int directory);
