/* pane.h: the details of the selected row: beside the list, or in its place. */
#pragma once

#include "tui/widgets/list.h"

struct panel;

struct pane {
	struct list list;
	uint64_t row_id; /* of the row that it describes */
	bool stale;
	bool focused; /* it has the keys; in a narrow window it is only shown then */
};

bool pane_is_beside(const struct panel *panel);
/* Whether it has the keys, but no row to choose. */
bool pane_is_only_read(struct panel *panel);
/* What the current tab's list has of the body. */
struct area pane_list_area(const struct panel *panel);
/* The row that the keys act on: the pane's if it has them and a selection, else the list's. */
const struct row *pane_active_row(struct panel *panel);
/* Draws the current tab's list, its pane, or both. */
void pane_draw(struct panel *panel, bool covered);
/* Gives a key to the list, the pane or the tab. Returns whether one of them took it. */
bool pane_press(struct panel *panel, struct press *press);
/* The tab's key hints, with the pane's own. */
const char *pane_keys(struct panel *panel, struct arena *arena);
