/* terminal.h: the Terminal tab. */
#pragma once

#include <sys/types.h>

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
/* Names a program that ending the shell would end, or is NULL. */
const char *shell_job(struct arena *arena, const struct panel *panel);
/* Calls then, but asks first if there is such a program. */
void shell_confirm_end(struct panel *panel, const char *verb, void (*then)(struct panel *panel));
void shell_reap(struct panel *panel);
void shell_free(struct shell *shell);
