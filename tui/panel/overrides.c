/* overrides.c: the Overrides tab: the ways in which a call may leave the sandbox. */
#include "engine/settings/describe.h"
#include "tui/panel/choices.h"
#include "tui/panel/editors.h"
#include "tui/panel/entry_actions.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"

enum { ROW_FALLBACK = 1, ROW_UNAVAILABLE, ROW_EXCLUSION };

static void add_exclusions(const struct settings *settings, struct list *list) {
	struct arena *arena = &list->arena;

	list_add_heading(list, "Excluded commands: these run outside the sandbox");
	for (const struct entry *entry = settings->first[KEY_EXCLUDED_COMMANDS]; entry != NULL;
	     entry = entry->next) {
		const char *note = arena_printf(arena, "%-8s %s", scope_names[entry->source->scope],
						entry->ignored ?: "");

		list_add(list, (struct row){entry->text, note,
					    entry_origin(arena, settings, entry, " · "),
					    entry->ignored != NULL ? STYLE_MUTED : STYLE_PLAIN, 2,
					    true, .kind = ROW_EXCLUSION, .data = entry});
	}
	if (settings->first[KEY_EXCLUDED_COMMANDS] == NULL)
		list_add(list, (struct row){"none", .detail = "a adds one, as in: docker *",
					    STYLE_MUTED, 2, true, .kind = ROW_EXCLUSION});
}

static void fill(struct panel *panel, struct list *list) {
	const struct settings *settings = panel->settings;
	bool fallback = settings_flag(settings, KEY_ALLOW_UNSANDBOXED);
	bool fails = settings_flag(settings, KEY_FAIL_IF_UNAVAILABLE);

	list_add_heading(list, "When an agent asks to retry outside the sandbox");
	add_lock_notice(settings, list, KEY_ALLOW_UNSANDBOXED);
	add_choice(list, "Allow unsandboxed fallback", fallback, ROW_FALLBACK, true,
		   "it may, once you approve");
	add_choice(list, "Strict sandbox mode", !fallback, ROW_FALLBACK, false,
		   "the call stays inside");
	list_add_paragraph(list, 2, STYLE_MUTED, AGENT_SCOPE_NOTE);
	list_add_heading(list, "When no sandbox can be built (failIfUnavailable)");
	add_choice(list, "Warn, and run unconfined", !fails, ROW_UNAVAILABLE, false,
		   "with no auto-allow");
	add_choice(list, "Fail the call", fails, ROW_UNAVAILABLE, true, "nothing runs");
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
		choose(panel,
		       row->kind == ROW_FALLBACK ? KEY_ALLOW_UNSANDBOXED : KEY_FAIL_IF_UNAVAILABLE,
		       row->value);
	else if (press->key == 'a' || (enter && row->data == NULL))
		open_adder(panel, KEY_EXCLUDED_COMMANDS);
	else if ((press->key == 'e' || enter) && row->data != NULL)
		open_editor(panel, row->data);
	else if (press->key == 'm' && row->data != NULL)
		open_mover(panel, row->data);
	else if ((press->key == 'd' || press->key == PRESS_DELETE) && row->data != NULL)
		panel_delete(panel, row->data);
	else
		return false;
	return true;
}

static const char *key_hints(UNUSED struct panel *panel, UNUSED struct arena *arena,
			     const struct row *row) {
	return row != NULL && row->data != NULL
		       ? "a add  e edit  d delete  m move  u undo  s scope"
		       : "Enter choose  a exclude a command  u undo  s scope";
}

const struct tab overrides_tab = {"Overrides", fill, press, key_hints};
