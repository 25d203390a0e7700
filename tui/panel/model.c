/* model.c: the settings as the panel holds them, and saving with a way back. */
#include "tui/panel/model.h"

#include "engine/settings/sources.h"
#include "engine/settings/trust.h"
#include "engine/settings/watch.h"
#include "platform/base/text.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/panel/prompts.h"

static void on_files_changed(void *context) {
	struct panel *panel = context;

	if (settings_stale(panel->settings))
		panel_refresh(panel);
	else
		settings_watch_update(panel->settings_watch, panel->settings);
}

static void drop_settings(struct panel *panel) {
	preview_free(&panel->preview);
	settings_free(panel->settings);
	arena_free(&panel->model_arena);
	panel->findings = (findings){0};
}

bool panel_reload(struct panel *panel, struct error *err) {
	struct arena arena = {0};
	struct settings_options before = panel->options;

	panel->options = *panel->given_options;
	if (panel->session != NULL) {
		panel->options.added_directories = (strings){0};
		panel->options.permission_mode = NULL;
		shared_state_apply(&arena, &panel->session->state, &panel->options, true);
	}
	struct settings *settings = settings_load(&panel->options, NULL, err);
	if (settings == NULL) {
		panel->options = before;
		arena_free(&arena);
		return false;
	}
	drop_settings(panel);
	panel->model_arena = arena;
	panel->settings = settings;
	preview_build(&panel->preview, settings);
	findings_in_settings(&panel->model_arena, &panel->findings, &panel->preview);
	if (panel->settings_watch == NULL)
		panel->settings_watch = settings_watch_open(panel->loop, on_files_changed, panel);
	settings_watch_update(panel->settings_watch, settings);
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
		panel_invalidate_tab(panel, tab);
	return true;
}

void panel_refresh(struct panel *panel) {
	struct error err;

	if (!panel_reload(panel, &err))
		panel_say_error(panel, &err);
}

void panel_probe(struct panel *panel) {
	arena_free(&panel->kernel_arena);
	panel->kernel = (findings){0};
	findings_in_kernel(&panel->kernel_arena, &panel->kernel, panel->settings);
	panel_invalidate_tab(panel, TAB_DEPENDENCIES);
}

void panel_free_model(struct panel *panel) {
	settings_watch_close(panel->settings_watch);
	drop_settings(panel);
	arena_free(&panel->kernel_arena);
}

bool panel_save(struct panel *panel, const struct change *change) {
	auto_arena struct arena arena = {0};
	const char *obstacle = NULL;
	struct change undo;
	struct error err;

	if (!settings_save(panel->settings, change, &panel->arena, &undo, &err)) {
		panel_say_error(panel, &err);
		return false;
	}
	if (undo.edits.count > 0)
		vec_push(&panel->arena, &panel->undo, undo);
	panel_refresh(panel);
	vec_each (edit, &change->edits)
		obstacle = obstacle ?: edit_obstacle(panel->settings, change, edit);

	const char *file = places_shorten(&arena, &panel->settings->places, undo.file);
	if (obstacle != NULL)
		panel_say(panel, STYLE_CAUTION, "Saved to %s, but it has no effect: %s", file,
			  obstacle);
	else
		panel_say(panel, STYLE_GOOD,
			  undo.edits.count > 0 ? "Saved to %s (u undoes)" : "Already in %s", file);
	return true;
}

bool panel_save_one(struct panel *panel, enum scope scope, struct edit edit) {
	return panel_save(panel, &(struct change){scope, NULL, {&edit, 1, 1}});
}

void panel_undo(struct panel *panel) {
	auto_arena struct arena arena = {0};
	struct change unused;
	struct error err;

	if (panel->undo.count == 0) {
		panel_say(panel, STYLE_MUTED, "Nothing to undo");
	} else if (!settings_save(panel->settings, &panel->undo.items[panel->undo.count - 1],
				  &arena, &unused, &err)) {
		panel_say_error(panel, &err);
	} else {
		panel->undo.count--;
		panel_refresh(panel);
		panel_say(panel, STYLE_GOOD, "Undone in %s",
			  places_shorten(&arena, &panel->settings->places, unused.file));
	}
}

bool panel_may_edit(struct panel *panel, const struct entry *entry) {
	if (entry == NULL)
		panel_say(panel, STYLE_CAUTION, "This row is built in, and no setting changes it");
	else if (entry_in(entry, IN_ADMIN))
		panel_say(panel, STYLE_CAUTION, "This comes from %s, which the panel cannot change",
			  entry_in(entry, IN_MANAGED) ? "managed settings" : "the command line");
	return entry != NULL && !entry_in(entry, IN_ADMIN);
}

bool panel_delete(struct panel *panel, const struct entry *entry) {
	auto_arena struct arena arena = {0};

	if (!panel_may_edit(panel, entry))
		return false;
	struct edit edit = edit_delete(&arena, entry);
	return panel_save(panel, &(struct change){entry->source->scope,
						  arena_strdup(&arena, entry->source->file),
						  {&edit, 1, 1}});
}

static const char *fingerprint(struct arena *arena, const struct question *question) {
	auto_json cJSON *json = question_to_json(question);

	return json_print(arena, json);
}

/* Only what was on the screen is trusted, even if the file has changed behind the question. */
static void on_trust_answer(struct panel *panel, struct prompt *prompt, bool yes) {
	auto_arena struct arena arena = {0};
	entries pending = trust_pending(&arena, panel->settings);
	struct question now = trust_question(&arena, panel->settings, &pending);
	struct error err;

	if (!text_equal(fingerprint(&arena, &now), prompt->data)) {
		panel_review_trust(panel);
	} else if (!trust_record(panel->settings, &pending, yes, &err)) {
		panel_say_error(panel, &err);
	} else {
		panel_refresh(panel);
		panel_say(panel, yes ? STYLE_GOOD : STYLE_MUTED,
			  yes ? "Trusted" : "Left out; t in Config asks again");
	}
}

void panel_review_trust(struct panel *panel) {
	auto_arena struct arena arena = {0};
	entries pending = trust_pending(&arena, panel->settings);

	if (pending.count == 0) {
		panel_say(panel, STYLE_MUTED,
			  "Nothing in this repository's settings waits for trust");
		return;
	}
	struct question question = trust_question(&arena, panel->settings, &pending);
	struct prompt *prompt = panel_confirm(panel, question, on_trust_answer);
	prompt->data = fingerprint(&prompt->arena, &question);
}
