/* hook.h: answering Claude Code's PreToolUse hook. */
#pragma once

#include "engine/settings/settings.h"

/* Reads a call from stdin and answers on stdout. If false, it has said why: block the call. */
bool hook_answer(struct settings_options *options);
/* The shell line by which an agent runs the hook, or NULL. */
const char *hook_command_line(struct arena *arena, const strings *profiles, struct error *err);
