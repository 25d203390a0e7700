/* header.h: the panel's top line: the project, its state, and what needs attention. */
#pragma once

struct panel;

/* What the line has no room for goes on the rule in that row, after the scope to save in. */
void header_draw(const struct panel *panel, int width, int rule);
