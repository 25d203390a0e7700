/* actions.h: the keys of Files that hide, protect, allow or mask a path. */
#pragma once

#include "engine/policy/paths.h"

struct panel;

/* Returns whether the key is one of them. */
bool file_edit(struct panel *panel, const struct paths *paths, const char *path, uint32_t key);
/* The hints for those that would change something there. */
const char *file_edit_keys(struct arena *arena, const struct paths *paths, const char *path);
