/* approvals.h: the questions of commands, from all projects: which is shown, when and how. */
#pragma once

#include "engine/session/server.h"
#include "tui/widgets/screen.h"

struct panel;

/* Rings, and sends the terminal's notification. panel is that of the prompt's project. */
void approvals_announce(struct panel *panel, const struct session_prompt *prompt);
/* Before each frame: opens or closes panel->asked, and sets the window's title. */
void approvals_update(struct panel *panel);
void approvals_draw(struct panel *panel, struct area within);
/* Brings back what was put aside. */
void approvals_resume(struct panel *panel);
/* For the header: how many wait and, if they are out of sight, how to get at them; or NULL. */
const char *approvals_badge(struct arena *arena, const struct panel *panel);
