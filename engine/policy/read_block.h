/* read_block.h: hiding home directories and media, less what commands need from them. */
#pragma once

#include "engine/policy/paths.h"

void paths_add_read_block(struct paths *paths);

/* Returns whether it lies where no command could have written it, or redirected it. */
bool paths_unblock(struct paths *paths, const char *path, const char *why);
