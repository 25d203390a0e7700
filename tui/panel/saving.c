/* saving.c: changing the settings from the panel, and saying what became of it. */
#include "tui/panel/saving.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/explain/idle.h"
#include "platform/base/directory.h"
#include "tui/panel/frame.h"
#include "tui/panel/model.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"
#include "tui/panel/undo.h"

static void on_create_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	if (yes && !make_directories(prompt->data, 0777))
		panel_say(panel, STYLE_FAULT, "cannot create %s: %s", (const char *)prompt->data,
			  strerror(errno));
	panel_refresh(panel);
}

static void say_no_effect(struct panel *panel, const struct settings_change *change,
			  const char *reason) {
	auto_arena struct arena arena = {0};

	panel_say(panel, STYLE_CAUTION, "Saved to %s, but it has no effect: %s",
		  places_shorten(&arena, &panel->settings->places, change->file), reason);
}

static void examine(struct panel *panel, const struct settings_change *change) {
	auto_arena struct arena arena = {0};
	struct idle_entry idle =
		idle_after_edit(&arena, panel->view.latest->preview.paths, change->scope,
				&change->edits.items[change->edits.count - 1]);

	if (idle.missing != NULL) {
		struct question question = question_create_directory(&arena, idle.missing);
		struct prompt *prompt = panel_confirm(panel, question, on_create_answer);

		prompt->data = arena_strdup(&prompt->arena, idle.missing);
	} else if (idle.reason != NULL) {
		say_no_effect(panel, change, idle.reason);
	}
}

/* False if it has to wait for the view. */
static bool follow_up(struct panel *panel, const struct recent_save *recent) {
	vec_each (edit, &recent->change.edits) {
		const char *obstacle = edit_obstacle(panel->settings, recent->change.scope, edit);

		if (obstacle != NULL) {
			say_no_effect(panel, &recent->change, obstacle);
			return true;
		}
	}
	if (!recent->examine)
		return true;
	if (panel->view.busy || panel->view.latest == NULL)
		return false;
	examine(panel, &recent->change);
	return true;
}

void panel_follow_up_saves(struct panel *panel) {
	size_t kept = 0;

	if (panel->loaded.busy)
		return;
	vec_each (recent, &panel->recent_saves)
		if (!follow_up(panel, recent))
			panel->recent_saves.items[kept++] = *recent;
	panel->recent_saves.count = kept;
}

static struct settings_change copy_change(struct arena *arena, const struct settings_change *change,
					  const char *file) {
	struct settings_change copy = {change->scope, file};

	vec_each (edit, &change->edits)
		vec_push(arena, &copy.edits,
			 (struct edit){edit->action, edit->key, arena_copy(arena, edit->name),
				       arena_copy(arena, edit->value)});
	return copy;
}

static bool save(struct panel *panel, const struct settings_change *change, bool to_examine) {
	auto_arena struct arena arena = {0};
	struct settings_change undo;
	struct error err;

	if (!settings_save(panel->settings, change, &panel->undo->arena, &undo, &err)) {
		panel_say_error(panel, &err);
		return false;
	}
	if (undo.edits.count > 0 || undo.trust.count > 0)
		undo_record_save(panel, change, &undo);
	panel_say(panel, STYLE_GOOD,
		  undo.edits.count > 0 ? "Saved to %s (u undoes)" : "Already in %s",
		  places_shorten(&arena, &panel->settings->places, undo.file));
	vec_push(&panel->arena, &panel->recent_saves,
		 (struct recent_save){copy_change(&panel->arena, change, undo.file), to_examine});
	panel_refresh(panel);
	return true;
}

bool panel_save(struct panel *panel, const struct settings_change *change) {
	return save(panel, change, false);
}

bool panel_save_and_examine(struct panel *panel, const struct settings_change *change) {
	return save(panel, change, true);
}

bool panel_save_one(struct panel *panel, enum scope scope, struct edit edit) {
	return panel_save(panel, &(struct settings_change){scope, NULL, {&edit, 1, 1}});
}

enum scope panel_scope_for(const struct panel *panel, enum key_id key) {
	return keys[key].scopes == IN_TRUSTED ? SCOPE_USER : panel->scope;
}

enum scope scope_after(enum scope scope) {
	return scope == SCOPE_USER ? SCOPE_LOCAL : scope + 1;
}

void panel_next_scope(struct panel *panel) {
	auto_arena struct arena arena = {0};

	panel->scope = scope_after(panel->scope);
	panel_invalidate_tab(panel, TAB_ACTIVITY); /* its fixes name the scope */
	panel_say(panel, STYLE_ACCENT, "Additions go to %s",
		  places_shorten(&arena, &panel->settings->places,
				 settings_file(panel->settings, panel->scope)));
}

bool panel_may_edit(struct panel *panel, const struct entry *entry) {
	if (entry == NULL)
		panel_say(panel, STYLE_CAUTION, "This row is built in, and no setting changes it");
	else if (entry->source->profile != NULL)
		panel_say(panel, STYLE_CAUTION,
			  "This comes with the profile %s, which is listed under Other settings",
			  entry->source->profile);
	else if (entry_in(entry, IN_ADMIN))
		panel_say(panel, STYLE_CAUTION, "This comes from %s, which the panel cannot change",
			  entry_in(entry, IN_MANAGED) ? "managed settings" : "the command line");
	return entry != NULL && entry_is_editable(entry);
}

bool panel_delete(struct panel *panel, const struct entry *entry) {
	auto_arena struct arena arena = {0};

	if (!panel_may_edit(panel, entry))
		return false;
	if (entry->key == KEY_CREDENTIAL_PRESET && entry->path != NULL) {
		panel_say(panel, STYLE_CAUTION,
			  "This comes with the credential preset: p in Config turns all of "
			  "that off, and an allowRead entry opens one path");
		return false;
	}

	struct settings_change deletion = entry_deletion(&arena, entry);

	return panel_save(panel, &deletion);
}
