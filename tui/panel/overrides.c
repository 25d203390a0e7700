/* overrides.c: the Overrides tab: the ways in which a call may leave the sandbox. */
#include "engine/settings/describe.h"
#include "tui/panel/choices.h"
#include "tui/panel/config/entry_actions.h"
#include "tui/panel/config/value_form.h"
#include "tui/panel/panel.h"

enum { ROW_FALLBACK = 1, ROW_UNAVAILABLE, ROW_EXCLUSION };

static enum key_id key_of(int kind) {
	return kind == ROW_FALLBACK ? KEY_ALLOW_UNSANDBOXED : KEY_FAIL_IF_UNAVAILABLE;
}

static bool awaits_trust(const struct row *row) {
	const struct entry *entry = row != NULL ? row->data : NULL;

	return entry != NULL && entry->untrusted;
}

static void add_exclusions(const struct settings *settings, struct list *list) {
	struct arena *arena = &list->arena;

	list_add_heading(list, "Excluded commands: these run outside the sandbox");
	for (const struct entry *entry = settings->first[KEY_EXCLUDED_COMMANDS]; entry != NULL;
	     entry = entry->next) {
		const char *note = arena_printf(arena, "%-8s %s", scope_names[entry->source->scope],
						entry->untrusted ? "waits for your trust" : entry->ignored ?: "");

		list_add(list, (struct row){entry->text, note,
					    entry_origin(arena, settings, entry, " · "),
					    entry->ignored != NULL ? STYLE_MUTED : STYLE_PLAIN, 2,
					    true, .kind = ROW_EXCLUSION, .data = entry});
	}
	if (settings->first[KEY_EXCLUDED_COMMANDS] == NULL)
		list_add(list, (struct row){"none", .detail = "a adds one, as in: docker *",
					    STYLE_MUTED, 2, true, .kind = ROW_EXCLUSION});
}

static void add_flag_choice(const struct settings *settings, struct list *list, int kind,
			    bool value, const char *label, const char *meaning) {
	bool usable = settings_usable(settings, &(struct error){0});
	bool holds = settings_flag(settings, key_of(kind)) == value;
	bool locked = !holds && locking_entry(settings, key_of(kind)) != NULL;

	add_choice(list, label, usable && holds, kind, value, locked ? "locked out" : meaning);
	if (locked || !usable)
		list->rows.items[list->rows.count - 1].style = STYLE_MUTED;
}

static void fill(struct panel *panel, struct list *list) {
	const struct settings *settings = panel->settings;
	const struct entry *lock = locking_entry(settings, KEY_FAIL_IF_UNAVAILABLE);

	add_fault_notice(settings, list);
	list_add_heading(list, "When an agent asks to retry outside the sandbox");
	add_lock_notice(settings, list, KEY_ALLOW_UNSANDBOXED);
	add_flag_choice(settings, list, ROW_FALLBACK, true, "Allow unsandboxed fallback",
			"it may, once you approve");
	add_flag_choice(settings, list, ROW_FALLBACK, false, "Strict sandbox mode",
			"the call stays inside");
	list_add_paragraph(list, 2, STYLE_MUTED, AGENT_SCOPE_NOTE);
	list_add_heading(list, "When no sandbox can be built (failIfUnavailable)");
	if (lock != NULL)
		list_add_paragraph(list, 0, STYLE_MUTED,
				   entry_origin(&list->arena, settings, lock, " · "));
	add_flag_choice(settings, list, ROW_UNAVAILABLE, false, "Warn, and run unconfined",
			"with no auto-allow");
	add_flag_choice(settings, list, ROW_UNAVAILABLE, true, "Fail the call", "nothing runs");
	add_exclusions(settings, list);
}

static void choose(struct panel *panel, enum key_id key, bool value) {
	const struct entry *deciding = settings_first(panel->settings, key);

	if (deciding == NULL || panel_may_edit(panel, deciding))
		panel_save_one(panel, panel->scope, edit_set_flag(key, value));
}

static bool press(struct panel *panel, const struct row *row, const struct press *press) {
	bool enter = press->key == PRESS_ENTER;

	if (row == NULL)
		return false;
	if (enter && row->kind != ROW_EXCLUSION)
		choose(panel, key_of(row->kind), row->value);
	else if (press->key == 't' && awaits_trust(row))
		confirm_trust(panel, row->data);
	else if (press->key == 'a' || (enter && row->data == NULL))
		open_add_form(panel, KEY_EXCLUDED_COMMANDS);
	else if ((press->key == 'e' || enter) && row->data != NULL)
		open_edit_form(panel, row->data);
	else if (press->key == 'm' && row->data != NULL)
		open_move_form(panel, row->data);
	else if ((press->key == 'd' || press->key == PRESS_DELETE) && row->data != NULL)
		panel_delete(panel, row->data);
	else
		return false;
	return true;
}

static const char *key_hints(UNUSED struct panel *panel, UNUSED struct arena *arena,
			     const struct row *row) {
	if (awaits_trust(row))
		return "t trust this  a add  e edit  d delete  u undo  s scope";
	return row != NULL && row->data != NULL
		       ? "a add  e edit  d delete  m move  u undo  s scope"
		       : "Enter choose  a exclude a command  u undo  s scope";
}

const struct tab overrides_tab = {"Overrides", fill, press, key_hints};
