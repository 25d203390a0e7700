/* frame.h: drawing the panel, and its status line. */
#pragma once

#include "tui/panel/tabs.h"

void panel_draw(struct panel *panel);
/* Draws soon: many changes make one frame. */
void panel_redraw_soon(struct panel *panel);
void panel_invalidate_tab(struct panel *panel, enum tab_id tab);
void panel_show_tab(struct panel *panel, enum tab_id tab);
/* The same for somebody who may be on the way to another: Terminal does not take the keys. */
void panel_pass_tab(struct panel *panel, enum tab_id tab);
/* The current tab's rows, made again if need be. */
struct list *panel_list(struct panel *panel);
/* Shown below the list until the next key. */
void panel_say(struct panel *panel, enum style style, const char *format, ...) PRINTF(3, 4);
void panel_say_error(struct panel *panel, const struct error *err);
