/* tab.c: the Files tab: the disk as a tree, with each path's verdict. */
#include <string.h>

#include "engine/explain/browse.h"
#include "engine/policy/unprotect.h"
#include "engine/settings/describe.h"
#include "platform/base/path.h"
#include "tui/panel/files/actions.h"
#include "tui/panel/files/tree.h"
#include "tui/panel/filter.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

enum { MAX_LISTED = 200 };

static const enum style styles[] = {
	[PATH_WRITABLE] = STYLE_GOOD,	[PATH_PRIVATE] = STYLE_GOOD,
	[PATH_READ_ONLY] = STYLE_MUTED, [PATH_PROTECTED] = STYLE_ACCENT,
	[PATH_MASKED] = STYLE_CAUTION,	[PATH_HIDDEN] = STYLE_CAUTION,
};

/* Rows are made again whenever the view is replaced, so they always have one. */
static const struct paths *paths_of(const struct panel *panel) {
	return panel->view.latest->preview.paths;
}

static bool is_path(const struct row *row) {
	return row != NULL && (row->kind == ROW_FILE || row->kind == ROW_DIRECTORY);
}

static const char *verdict_note(struct arena *arena, const struct path_report *report,
				size_t inside) {
	strings parts = {0};

	vec_push(arena, &parts, path_class_names[report->class]);
	if (report->entry != NULL)
		vec_push(arena, &parts, scope_names[report->entry->source->scope]);
	if (report->absent)
		vec_push(arena, &parts, "absent");
	if (inside > 0 && report->class < PATH_PROTECTED)
		vec_push(arena, &parts, arena_printf(arena, "%zu protected", inside));
	return strings_join(arena, &parts, " · ");
}

static void annotate(void *context, struct list *list, struct row *row) {
	auto_arena struct arena arena = {0};
	const struct panel *panel = context;

	if (!is_path(row) || row->note_style != STYLE_PLAIN)
		return;

	struct path_report report = browse_judge(&arena, paths_of(panel), row->data);
	size_t inside = row->kind == ROW_DIRECTORY
				? files_protected_below(panel->files, &arena, row->data).count
				: 0;
	row->note = arena_strdup(&list->arena, verdict_note(&arena, &report, inside));
	row->note_style = styles[report.class];
	if (report.absent)
		row->style = STYLE_MUTED;
}

static void fill(struct panel *panel, struct list *list) {
	if (panel_is_refreshing(panel))
		list_add_paragraph(list, 0, STYLE_CAUTION,
				   "Looking at the disk. These verdicts may be out of date.");
	if (panel->view.latest == NULL)
		return;

	const struct error *failure = &panel->view.latest->preview.failure;
	struct error fault;
	if (!settings_usable(panel->settings, &fault) || failure->text[0] != '\0')
		list_add_paragraph(list, 0, STYLE_FAULT, "No command can start now: see Config.");
	list->annotate = annotate;
	list->context = panel;
	files_add_rows(panel, paths_of(panel), list);
	if (list->rows.count == 0)
		list_add_paragraph(list, 0, STYLE_MUTED,
				   "No name in an open directory matches. Esc clears the filter.");
}

static void add_verdict(struct list *pane, const struct settings *settings, const char *label,
			const struct verdict *verdict) {
	struct arena *arena = &pane->arena;

	list_add_field(pane, label, verdict->decision == ALLOW ? STYLE_GOOD : STYLE_CAUTION,
		       verdict->decision == ALLOW ? "allowed" : "refused");
	list_add_field(pane, NULL, STYLE_PLAIN, verdict->reason);
	if (verdict->entry != NULL)
		list_add_field(pane, NULL, STYLE_MUTED,
			       entry_origin(arena, settings, verdict->entry, " · "));
}

static void add_protected(struct panel *panel, struct list *pane, const char *directory) {
	struct arena *arena = &pane->arena;
	strings below = files_protected_below(panel->files, arena, directory);

	if (below.count > 0)
		list_add_heading(pane, "Protected inside");
	for (size_t i = 0; i < below.count && i < MAX_LISTED; i++) {
		struct path_report report = browse_judge(arena, paths_of(panel), below.items[i]);

		list_add(pane, (struct row){path_below(below.items[i], directory),
					    verdict_note(arena, &report, 0),
					    .note_style = styles[report.class]});
	}
	if (below.count > MAX_LISTED)
		list_add_paragraph(pane, 0, STYLE_MUTED,
				   arena_printf(arena, "and %zu more", below.count - MAX_LISTED));
}

static void describe(struct panel *panel, const struct row *row, struct list *pane) {
	struct arena *arena = &pane->arena;

	if (!is_path(row))
		return;

	const struct paths *paths = paths_of(panel);
	const char *path = row->data;
	struct path_report report = browse_judge(arena, paths, path);

	list_add_paragraph(pane, 0, STYLE_HEADING,
			   path_abbreviate(arena, path, paths->settings->places.home));
	if (report.absent)
		list_add_field(pane, "absent", STYLE_PLAIN, "nothing is there now");
	else if (path_link_text(arena, path) != NULL)
		list_add_field(pane, "link to", STYLE_PLAIN, path_real(arena, path));
	add_verdict(pane, paths->settings, "read", &report.read);
	if (report.read.decision == DENY && report.write.decision == DENY)
		list_add_field(pane, "write", STYLE_CAUTION, "refused too");
	else
		add_verdict(pane, paths->settings, "write", &report.write);
	if (report.class == PATH_PROTECTED && report.entry == NULL)
		list_add_field(pane, NULL, STYLE_MUTED,
			       unprotect_entry_for(arena, paths, path) != NULL
				       ? "built in; w lifts it, through cordon.unprotect"
				       : "built in; no entry can change this");
	add_protected(panel, pane, path);
}

static const char *detail_of(const struct panel *panel, struct arena *arena,
			     const struct row *row) {
	if (!is_path(row) || pane_is_beside(panel))
		return NULL;
	return browse_judge(arena, paths_of(panel), row->data).write.reason;
}

/* The rows above the first match are only the way to it. */
static void select_first_match(struct list *list, const char *wanted) {
	vec_each (row, &list->rows)
		if (is_path(row) && strcasestr(row->text, wanted) != NULL) {
			list_select(list, (size_t)(row - list->rows.items));
			return;
		}
}

static void select_parent(struct list *list) {
	size_t index = list->selected;

	while (index > 0 && list->rows.items[index].indent >= list_selected(list)->indent)
		index--;
	list_select(list, index);
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	uint32_t key = press->key;

	if (filter_press(panel, &panel->files->filter, press)) {
		if (panel->files->filter.text[0] != '\0')
			select_first_match(panel_list(panel), panel->files->filter.text);
	} else if (key == 'r') {
		files_reread(panel);
		panel_refresh(panel);
	} else if (row == NULL) {
		return false;
	} else if (key == PRESS_ENTER && row->kind != ROW_FILE) {
		panel->lists[TAB_FILES].moved = true;
		files_toggle(panel, row);
		list_show_below(&panel->lists[TAB_FILES]);
	} else if (key == PRESS_BACKSPACE) {
		select_parent(panel_list(panel));
	} else {
		return is_path(row) && file_edit(panel, paths_of(panel), row->data, key);
	}
	return true;
}

static const char *key_hints(struct panel *panel, struct arena *arena, const struct row *row) {
	strings shown = {0};

	if (panel->files->filter.text[0] != '\0' && !panel->pane.focused)
		vec_push(arena, &shown, "Esc clear filter");
	if (row != NULL && row->kind != ROW_FILE)
		vec_push(arena, &shown, "Enter open");
	if (is_path(row))
		vec_push(arena, &shown, file_edit_keys(arena, paths_of(panel), row->data));
	vec_push(arena, &shown, panel->pane.focused ? "s scope" : "i why  / find  s scope");
	return strings_join(arena, &shown, "  ");
}

const struct tab files_tab = {
	"Files", fill, press, key_hints, detail_of, describe, .enter = files_reread};
