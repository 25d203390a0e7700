/* shell_prompt.h: starting the user's shell with a prompt that says where it runs. */
#pragma once

#include "platform/base/arena.h"

/* The words that start shell, interactively and with the user's own start-up files. */
strings shell_prompt_command(struct arena *arena, const char *shell);
