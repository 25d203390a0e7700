/* tab.c: the Config tab: the whole policy with its origins, and editing it. */
#include <string.h>

#include "engine/explain/overview.h"
#include "engine/settings/describe.h"
#include "platform/base/text.h"
#include "tui/panel/config/detail.h"
#include "tui/panel/config/directory_form.h"
#include "tui/panel/config/entry_actions.h"
#include "tui/panel/config/key_picker.h"
#include "tui/panel/config/profile_picker.h"
#include "tui/panel/config/secret_form.h"
#include "tui/panel/config/value_form.h"
#include "tui/panel/filter.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/text_editor.h"
#include "tui/panel/trust.h"

enum { ROOM_FOR_KEYS = 86, TEXT_PERCENT = 48, MAX_SECTION_ROWS = 1000 };

static const char *detail_of(const struct panel *panel, struct arena *arena,
			     const struct row *selected) {
	const struct overview_row *row = selected->data;

	if (row->entry == NULL)
		return row->detail ?: overview_row_text(arena, row);

	const char *origin = entry_origin(arena, panel->view.latest->settings, row->entry, " · ");
	return row->detail != NULL ? arena_printf(arena, "%s · %s", row->detail, origin) : origin;
}

static bool is_shown(const struct panel *panel, const struct overview_section *section,
		     const struct overview_row *row) {
	const char *wanted = panel->config.filter.text;

	if (panel->config.only_scopes != 0 && row->tone != TONE_FAULT &&
	    (row->entry == NULL || !entry_in(row->entry, panel->config.only_scopes)))
		return false;
	return wanted[0] == '\0' || strcasestr(row->text, wanted) != NULL ||
	       strcasestr(row->note, wanted) != NULL || strcasestr(section->title, wanted) != NULL;
}

static uint64_t hash_of(const char *text) {
	return text_hash(text, strlen(text));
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
		.id = hash_of(section->title) + 3 * hash_of(row->text) + hash_of(row->note),
		.value = (int)section->key,
		.data = row,
	};

	/* The heading says the rest, and the entry needs the room. */
	if (row->entry != NULL && row->entry->untrusted && row->note[0] != '\0')
		added.note = arena_printf(&list->arena, "%-8s t trusts it",
					  scope_names[row->entry->source->scope]);
	if (!is_prose(row)) {
		list_add(list, added);
		return;
	}
	size_t first = list->rows.count;
	list_add_paragraph(list, added.indent, added.style, row->text);
	added.text = list->rows.items[first].text;
	list->rows.items[first] = added;
}

static void add_section(const struct panel *panel, struct list *list,
			const struct overview_section *section) {
	size_t count = 0;

	vec_each (row, &section->rows) {
		if (!is_shown(panel, section, row) || ++count > MAX_SECTION_ROWS)
			continue;
		/* An empty section takes one line, so that more are in sight. */
		if (row->text == section->empty) {
			list_add(list,
				 (struct row){section->title, row->text, .style = STYLE_HEADING,
					      .selectable = true, .id = hash_of(section->title),
					      .value = (int)section->key, .data = row});
			return;
		}
		if (count == 1)
			list_add(list, (struct row){section->title, .style = STYLE_HEADING});

		size_t index = list->rows.count;
		add_row(list, section, row);
		/* A section moves up with its first entry, and the selection goes along. */
		if (list->selected_id == hash_of(section->title))
			list->selected_id = list->rows.items[index].id;
	}
	if (count > MAX_SECTION_ROWS)
		list_add_paragraph(list, 2, STYLE_CAUTION,
				   arena_printf(&list->arena, "and %zu more: / searches them all",
						count - MAX_SECTION_ROWS));
}

/* The view's section, with what the session adds to it. Rows are made again with each view. */
static struct overview_section complete_section(const struct panel *panel, struct arena *arena,
						const struct overview_section *of_view) {
	struct host_grants grants = session_grants(panel->session);
	struct overview_section section = overview_with_grants(arena, of_view, &grants);

	if (section.rows.count == 0 && section.empty != NULL)
		vec_push(arena, &section.rows,
			 (struct overview_row){section.empty, "", "a adds an entry here",
					       .tone = TONE_MUTED});
	return section;
}

static bool comes_first(const struct overview_section *section) {
	vec_each (row, &section->rows)
		if (row->entry != NULL || row->session_host != NULL)
			return true;
	return section->leads;
}

static void fill(struct panel *panel, struct list *list) {
	struct snapshot *view = panel->view.latest;
	overview sections = {0};

	if (panel_is_refreshing(panel))
		list_add_paragraph(
			list, 0, STYLE_CAUTION,
			"Looking at the disk. Until that is done, this list may be out of date.");
	if (view == NULL)
		return;
	list->text_percent = TEXT_PERCENT;
	if (panel->config.only_scopes != 0)
		list_add_paragraph(
			list, 0, STYLE_ACCENT,
			arena_printf(&list->arena,
				     "Only %s settings. v shows the next scope, Esc all.",
				     scope_names[ffs((int)panel->config.only_scopes) - 1]));

	size_t lead = list->rows.count;
	vec_each (section, &view->overview)
		vec_push(&list->arena, &sections, complete_section(panel, &list->arena, section));
	for (int pass = 0; pass < 2; pass++)
		vec_each (section, &sections)
			if (comes_first(section) == (pass == 0))
				add_section(panel, list, section);
	if (list->rows.count == lead)
		list_add_paragraph(list, 0, STYLE_MUTED,
				   panel->config.filter.text[0] != '\0'
					   ? "Nothing matches the filter. Esc clears it."
					   : "There are none.");
}

/* After the three that can be saved in come the administrator's, where there are any. */
static void show_next_scope(struct panel *panel) {
	static const unsigned order[] = {0,
					 1U << SCOPE_LOCAL,
					 1U << SCOPE_PROJECT,
					 1U << SCOPE_USER,
					 1U << SCOPE_MANAGED,
					 1U << SCOPE_FLAG};
	unsigned offered = IN_ANY & ~IN_ADMIN;
	size_t at = 0;

	vec_each (source, &panel->settings->sources)
		offered |= (unsigned)(*source)->present << (*source)->scope;
	while (order[at] != panel->config.only_scopes)
		at++;
	do
		at = (at + 1) % COUNT(order);
	while (at != 0 && !(order[at] & offered));
	panel->config.only_scopes = order[at];
	panel->lists[TAB_CONFIG].moved = false;
	panel_invalidate_tab(panel, TAB_CONFIG);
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

static void add_beside(struct panel *panel, const struct overview_row *row, enum key_id section) {
	bool several_lists = section == KEY_ALLOW || section == KEY_REQUEST_ALLOW_READ;

	if (several_lists && row->entry != NULL)
		open_add_form(panel, row->entry->key);
	else if (section == KEY_REQUEST_ALLOW_READ)
		open_key_picker(panel, "cordon.requests.");
	else
		open_add_form(panel, section);
}

static bool press_on_row(struct panel *panel, const struct row *selected, uint32_t key) {
	const struct overview_row *row = selected->data;
	const struct entry *entry = row->entry;

	if (key == 'a')
		add_beside(panel, row, (enum key_id)selected->value);
	else if (key == 'e')
		open_edit_form(panel, entry);
	else if (key == 'd' || key == PRESS_DELETE)
		delete_row(panel, row);
	else if (key == 'm')
		open_move_form(panel, entry);
	else if (entry != NULL && (key == 't' ? entry->untrusted : key == 'T' && entry->trusted))
		confirm_trust(panel, entry);
	else if (key == 'T')
		panel_say(panel, STYLE_MUTED, "This row does not rest on your trust");
	else if (key == 'E' && entry != NULL && entry->source->file != NULL)
		text_editor_open_entry(panel, entry);
	else
		return false;
	return true;
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	if (press->key == PRESS_ESCAPE && panel->filtering == NULL &&
	    panel->config.filter.text[0] == '\0')
		panel->config.only_scopes = 0;
	if (filter_press(panel, &panel->config.filter, press))
		return true;
	if (row != NULL && press_on_row(panel, row, press->key))
		return true;
	switch (press->key) {
	case 'a':
	case 'A':
		open_key_picker(panel, "");
		break;
	case '+':
		open_directory_form(panel);
		break;
	case 'M':
		open_secret_form(panel, "");
		break;
	case 'p':
		open_profile_picker(panel);
		break;
	case 'v':
		show_next_scope(panel);
		break;
	case 't':
		panel_review_trust(panel);
		break;
	case 'r':
		panel_refresh(panel);
		break;
	default:
		return false;
	}
	return true;
}

static const char *key_hints(struct panel *panel, struct arena *arena, const struct row *selected) {
	const struct overview_row *row = selected != NULL ? selected->data : NULL;
	const struct entry *entry = row != NULL ? row->entry : NULL;
	bool of_session =
		row != NULL && (row->session_host != NULL || row->session_directory != NULL);
	bool crowded = entry != NULL && undo_available(panel) && panel->body.width < ROOM_FOR_KEYS;
	strings shown = {0};

	if (panel->config.filter.text[0] != '\0')
		vec_push(arena, &shown, "Esc clear filter");
	if (row != NULL && row->tone == TONE_FAULT)
		vec_push(arena, &shown, "E open in editor");
	if (entry != NULL && entry->untrusted)
		vec_push(arena, &shown, "t trust this");
	else if (panel->settings->awaiting_trust > 0)
		vec_push(arena, &shown, "t trust all");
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
	vec_push(arena, &shown, "/ filter  c check");
	if (entry != NULL)
		vec_push(arena, &shown, "m move");
	vec_push(arena, &shown, "p profiles  M mask  v one scope  + directory");
	return strings_join(arena, &shown, "  ");
}

const struct tab config_tab = {
	"Config", fill, press, key_hints, detail_of, config_describe, .list_percent = 64};
