/* program.h: the shell that runs a line of text. */
#pragma once

#include "platform/base/arena.h"

/* A bash or zsh, if there is one. */
const char *shell_program(struct arena *arena);

/* That shell, with the arguments that make it run the line. */
strings shell_arguments(struct arena *arena, const char *line);
