/* terminal.h: the Terminal tab. */
#pragma once

#include <sys/types.h>

#include "platform/base/arena.h"
#include "tui/widgets/screen.h"

struct panel;
struct shell;

/* Gives the shell the keys, and starts it the first time. */
void shell_enter(struct panel *panel);
void shell_leave(struct panel *panel);
bool shell_has_keys(const struct panel *panel);
/* Whether pid is the "cordon shell" that it runs. */
bool shell_is_process(const struct panel *panel, pid_t pid);
/* Returns the line to show below it. */
const char *shell_draw(struct panel *panel, struct arena *arena, enum style *style);
/* Quits the panel, but asks first if a program runs in any project's shell. */
void shell_confirm_quit(struct panel *panel);
void shell_reap(struct panel *panel);
void shell_free(struct shell *shell);
