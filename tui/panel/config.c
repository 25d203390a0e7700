/* config.c: the Config tab: the whole policy with its origins, and editing it. */
#include <string.h>

#include "engine/explain/overview.h"
#include "engine/settings/describe.h"
#include "tui/panel/editors.h"
#include "tui/panel/forms.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

enum { ROOM_FOR_KEYS = 86 };

static const char *detail_of(const struct panel *panel, struct arena *arena,
			     const struct row *selected) {
	const struct overview_row *row = selected->data;

	if (row->entry == NULL)
		return row->detail ?: overview_row_text(arena, row);

	const char *origin = entry_origin(arena, panel->settings, row->entry, " · ");
	return row->detail != NULL ? arena_printf(arena, "%s · %s", row->detail, origin) : origin;
}

static bool passes_filter(const char *wanted, const struct overview_section *section,
			  const struct overview_row *row) {

	return wanted[0] == '\0' || strcasestr(row->text, wanted) != NULL ||
	       strcasestr(row->note, wanted) != NULL || strcasestr(section->title, wanted) != NULL;
}

/* A fault or a summary is wrapped: it must be readable to its end, line number and all. */
static bool is_prose(const struct overview_row *row) {
	return row->note[0] == '\0' &&
	       (row->tone >= TONE_CAUTION || (row->entry == NULL && !row->nested));
}

static void add_row(struct list *list, const struct overview_section *section,
		    const struct overview_row *row) {
	static const enum style styles[] = {[TONE_PLAIN] = STYLE_PLAIN,
					    [TONE_MUTED] = STYLE_MUTED,
					    [TONE_CAUTION] = STYLE_CAUTION,
					    [TONE_FAULT] = STYLE_FAULT};
	struct row added = {
		.text = row->text,
		.note = row->note,
		.style = styles[row->tone],
		.indent = row->nested ? 4 : 2,
		.selectable = true,
		.value = (int)section->key,
		.data = row,
	};

	if (!is_prose(row)) {
		list_add(list, added);
		return;
	}
	size_t first = list->rows.count;
	list_add_paragraph(list, added.indent, added.style, row->text);
	added.text = list->rows.items[first].text;
	list->rows.items[first] = added;
}

static void fill(struct panel *panel, struct list *list) {
	if (panel_is_refreshing(panel))
		list_add_paragraph(
			list, 0, STYLE_CAUTION,
			"Looking at the disk. Until that is done, this list may be out of date.");
	if (panel->view.latest == NULL)
		return;

	/* Rows are made again whenever the view is replaced, so they may borrow from it. */
	overview sections = overview_build(&list->arena, panel->view.latest->preview.paths,
					   &panel->findings, &panel->session->state.approved);

	vec_each (section, &sections) {
		bool headed = false;

		if (section->rows.count == 0 && section->empty != NULL)
			vec_push(&list->arena, &section->rows,
				 (struct overview_row){section->empty, "", "a adds an entry here",
						       .tone = TONE_MUTED});
		vec_each (row, &section->rows) {
			if (!passes_filter(panel->filter.text, section, row))
				continue;
			if (!headed)
				list_add(list,
					 (struct row){section->title, .style = STYLE_HEADING});
			headed = true;
			add_row(list, section, row);
		}
	}
	if (list->rows.count == 0)
		list_add_paragraph(list, 0, STYLE_MUTED,
				   "Nothing matches the filter. Esc clears it.");
}

static void press_in_filter(struct panel *panel, const struct press *press) {
	if (press->key == PRESS_ESCAPE || press->key == CONTROL('c'))
		input_set(&panel->filter, "");
	else if (input_press(&panel->filter, press))
		panel->lists[TAB_CONFIG].moved = false;
	panel->filtering = press->key != PRESS_ESCAPE && press->key != CONTROL('c') &&
			   press->key != PRESS_ENTER && press->key != PRESS_DOWN &&
			   press->key != PRESS_UP;
	panel_invalidate_tab(panel, TAB_CONFIG);
}

static void show_details(struct panel *panel, const struct overview_row *row) {
	auto_arena struct arena arena = {0};
	struct form *form = form_open(panel, "Details");

	form_note(form, STYLE_BOLD, "%s", row->text);
	if (row->detail != NULL || row->remedy != NULL)
		form_note(form, STYLE_PLAIN, "%s", row->detail ?: row->remedy);
	if (row->entry != NULL) {
		form_note(form, STYLE_PLAIN, "%s",
			  entry_origin(&arena, panel->settings, row->entry, " · "));
		form_note(form, STYLE_MUTED, "%s", keys[row->entry->key].help);
	}
}

static void delete_row(struct panel *panel, const struct overview_row *row) {
	if (row->session_host != NULL) {
		session_revoke_host(panel->session, row->session_host);
	} else if (row->session_directory != NULL) {
		session_remove_directory(panel->session, row->session_directory);
	} else {
		panel_delete(panel, row->entry);
		return;
	}
	panel_refresh(panel);
	panel_say(panel, STYLE_GOOD, "Removed from this session");
}

static bool press_on_row(struct panel *panel, const struct row *selected, uint32_t key) {
	const struct overview_row *row = selected->data;
	bool beside_rule = row->entry != NULL && selected->value == KEY_ALLOW;

	if (key == 'a')
		open_adder(panel, beside_rule ? row->entry->key : (enum key_id)selected->value);
	else if (key == 'e')
		open_editor(panel, row->entry);
	else if (key == 'd' || key == PRESS_DELETE)
		delete_row(panel, row);
	else if (key == PRESS_ENTER)
		show_details(panel, row);
	else
		return false;
	return true;
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	if (panel->filtering || press->key == PRESS_ESCAPE) {
		press_in_filter(panel, press);
		return true;
	}
	switch (press->key) {
	case '/':
		panel->filtering = true;
		return true;
	case 'A':
		open_adder(panel, KEY_COUNT);
		return true;
	case '+':
		open_directory_adder(panel);
		return true;
	case 't':
		panel_review_trust(panel);
		return true;
	case 'r':
		panel_refresh(panel);
		return true;
	case 's':
		panel_next_scope(panel);
		return true;
	default:
		return row != NULL && press_on_row(panel, row, press->key);
	}
}

static const char *key_hints(struct panel *panel, struct arena *arena, const struct row *selected) {
	const struct overview_row *row = selected != NULL ? selected->data : NULL;

	if (panel->filtering)
		return "Enter keep the filter  Esc clear it";

	const struct entry *entry = row != NULL ? row->entry : NULL;
	bool of_session =
		row != NULL && (row->session_host != NULL || row->session_directory != NULL);
	bool crowded = entry != NULL && undo_available(panel) && panel->body.width < ROOM_FOR_KEYS;
	strings shown = {0};

	if (panel->filter.text[0] != '\0')
		vec_push(arena, &shown, "Esc clear filter");
	if (entry != NULL && entry->untrusted)
		vec_push(arena, &shown, "t trust");
	vec_push(arena, &shown, "a add");
	if (entry != NULL)
		vec_push(arena, &shown, "e edit");
	if (entry != NULL || of_session)
		vec_push(arena, &shown, "d delete");
	if (undo_available(panel))
		vec_push(arena, &shown, "u undo");
	vec_push(
		arena, &shown,
		arena_printf(arena, "s %s%s", crowded ? "" : "scope: ", scope_names[panel->scope]));
	vec_push(arena, &shown, "/ filter  c check  + directory");
	return strings_join(arena, &shown, "  ");
}

const struct tab config_tab = {"Config", fill, press, key_hints, detail_of};
