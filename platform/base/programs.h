/* programs.h: finding programs on PATH. */
#pragma once

#include "platform/base/arena.h"

/* PATH's directories, less the relative ones: those would lead into the project. */
strings program_directories(struct arena *arena);

/* The path of the program of that name, or NULL. A name with a slash is a path already. */
const char *program_find(struct arena *arena, const char *name);
