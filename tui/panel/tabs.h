/* tabs.h: what a tab is, and which there are. */
#pragma once

#include "tui/widgets/list.h"

enum tab_id {
	TAB_MODE,
	TAB_OVERRIDES,
	TAB_CONFIG,
	TAB_DEPENDENCIES,
	TAB_ACTIVITY,
	TAB_TERMINAL,
	TAB_FILES,
	TAB_CHANGES,
	TAB_COUNT
};

struct panel;

struct tab {
	const char *title;
	/* Adds the rows to an empty list. NULL for a tab that draws itself. */
	void (*fill)(struct panel *panel, struct list *list);
	/* row is the selected one, or NULL. A row that is chosen comes as PRESS_ENTER. */
	bool (*press)(struct panel *panel, const struct row *row, const struct press *press);
	/* The keys that apply, as "KEY action", two spaces apart, the most useful first. */
	const char *(*keys)(struct panel *panel, struct arena *arena, const struct row *row);
	/* For a tab with too many rows to give each its detail beforehand. May be NULL. */
	const char *(*detail)(const struct panel *panel, struct arena *arena,
			      const struct row *row);
	/*
	 * Adds the rows of the pane that describes the selected row, which is NULL if there is
	 * none. While one of the pane's own rows has the keys, it is the row that press() and
	 * keys() get. May be NULL: the list then has the whole width.
	 */
	void (*describe)(struct panel *panel, const struct row *row, struct list *pane);
	int list_percent; /* of the width, with the pane beside it; 0: half */
	int least_list;	  /* columns that the list needs, even if the pane must wait for them */
	/* Called when the tab comes into sight. May be NULL. */
	void (*enter)(struct panel *panel);
};

extern const struct tab mode_tab, overrides_tab, config_tab, dependencies_tab, activity_tab,
	terminal_tab, files_tab, changes_tab;
extern const struct tab *const tabs[TAB_COUNT];
