/* pane.c: the details of the selected row: beside the list, or in its place. */
#include "tui/panel/pane.h"

#include <string.h>

#include "platform/base/text.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/widgets/draw.h"

enum { BESIDE_FROM = 110, WIDEST_LIST = 96, LEAST_PANE = 50, SCROLL_ROWS = 3 };

bool pane_is_beside(const struct panel *panel) {
	const struct tab *tab = tabs[panel->tab];

	return tab->describe != NULL && panel->body.width >= BESIDE_FROM &&
	       panel->body.width >= tab->least_list + LEAST_PANE;
}

struct area pane_list_area(const struct panel *panel) {
	struct area area = panel->body;
	int share = area.width * (tabs[panel->tab]->list_percent ?: 50) / 100;

	if (share < tabs[panel->tab]->least_list)
		share = tabs[panel->tab]->least_list;
	if (pane_is_beside(panel))
		area.width = share < WIDEST_LIST ? share : WIDEST_LIST;
	return area;
}

static struct area pane_area(const struct panel *panel) {
	struct area area = panel->body;
	int taken = pane_is_beside(panel) ? pane_list_area(panel).width + 1 : 0;

	return (struct area){area.x + taken, area.y, area.width - taken, area.height};
}

/* The pane's rows, made again if need be. NULL while it is out of sight. */
static struct list *pane_rows(struct panel *panel) {
	struct pane *pane = &panel->pane;
	const struct list *list = panel_list(panel);
	int width = pane_area(panel).width;

	if (!pane->focused && !pane_is_beside(panel))
		return NULL;
	if (pane->row_id != list->selected_id) {
		list_free(&pane->list);
		*pane = (struct pane){
			.row_id = list->selected_id, .stale = true, .focused = pane->focused};
	}
	if (pane->stale || pane->list.area.width != width) {
		list_clear(&pane->list, width);
		tabs[panel->tab]->describe(panel, list_selected(list), &pane->list);
		list_settle(&pane->list);
		pane->stale = false;
	}
	return &pane->list;
}

const struct row *pane_active_row(struct panel *panel) {
	const struct list *list = panel_list(panel);
	const struct row *own = panel->pane.focused ? list_selected(pane_rows(panel)) : NULL;

	return own != NULL || list == NULL ? own : list_selected(list);
}

void pane_draw(struct panel *panel, bool covered) {
	struct list *list = panel_list(panel);
	struct list *rows = pane_rows(panel);
	struct area area = pane_area(panel);

	if (rows != NULL) {
		rows->covered = covered || !panel->pane.focused;
		list_draw(rows, area);
	}
	if (pane_is_beside(panel))
		draw_divider(area.x - 1, area.y - 1, area.y + area.height);
	if (rows == NULL || pane_is_beside(panel)) {
		list->covered = covered || panel->pane.focused;
		list_draw(list, pane_list_area(panel));
	}
}

bool pane_is_only_read(struct panel *panel) {
	return panel->pane.focused && list_selected(pane_rows(panel)) == NULL;
}

static bool press_own_key(struct panel *panel, uint32_t key) {
	struct pane *pane = &panel->pane;
	struct list *rows = pane_rows(panel);

	if (key == 'i' || key == PRESS_ENTER)
		pane->focused = !pane->focused;
	else if (rows != NULL && (key == 'J' || key == 'K'))
		list_move(rows, key == 'J' ? SCROLL_ROWS : -SCROLL_ROWS);
	else
		return false;
	return true;
}

bool pane_press(struct panel *panel, struct press *press) {
	const struct tab *tab = tabs[panel->tab];
	struct pane *pane = &panel->pane;
	bool in_pane = pane->focused;

	/* Enter must not choose a row of the list, which may be out of sight. */
	if (pane->focused && (press->key == PRESS_ESCAPE ||
			      (press->key == PRESS_ENTER && pane_is_only_read(panel)))) {
		pane->focused = false;
		return true;
	}
	/* Space chooses a row, unless the tab has a better use for it. */
	if (press->key == ' ' && tab->press(panel, pane_active_row(panel), press))
		return true;
	if (press->key >= PRESS_CLICK && pane_is_beside(panel))
		in_pane = area_holds(pane_area(panel), press->x, press->y);
	if (press->key == PRESS_CLICK)
		pane->focused = in_pane;

	enum list_reaction reaction =
		list_press(in_pane ? pane_rows(panel) : panel_list(panel), press);
	if (reaction == LIST_CHOSEN)
		press->key = PRESS_ENTER;
	return reaction == LIST_MOVED || tab->press(panel, pane_active_row(panel), press) ||
	       (tab->describe != NULL && press_own_key(panel, press->key));
}

const char *pane_keys(struct panel *panel, struct arena *arena) {
	const char *own = tabs[panel->tab]->keys(panel, arena, pane_active_row(panel));

	if (pane_is_only_read(panel) && text_starts(own, "Enter ") && strstr(own, "  ") != NULL)
		own = strstr(own, "  ") + 2;
	return panel->pane.focused ? arena_printf(arena, "Esc back  %s", own) : own;
}
