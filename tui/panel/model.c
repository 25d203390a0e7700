/* model.c: the settings as the panel holds them, and saving with a way back. */
#include "tui/panel/model.h"

#include "engine/settings/sources.h"
#include "engine/settings/state_lock.h"
#include "engine/settings/trust.h"
#include "engine/settings/watch.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "tui/panel/config/value_form.h"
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

struct snapshot *panel_create_snapshot(const struct panel *panel) {
	auto_arena struct arena arena = {0};
	struct settings_options options = *panel->given_options;

	if (panel->session != NULL) {
		options.added_directories = (strings){0};
		options.permission_mode = NULL;
		shared_state_apply(&arena, &panel->session->state, &options, true);
	}
	return snapshot_create(&options);
}

static void request(struct panel *panel, struct snapshot_slot *slot,
		    void (*done)(void *, struct snapshot *)) {
	slot->outdated = slot->busy;
	if (slot->busy)
		return;

	struct snapshot *snapshot = panel_create_snapshot(panel);
	snapshot->wants_preview = snapshot->wants_overview = slot == &panel->view;
	slot->busy = true;
	snapshot_start(panel->loop, snapshot, done, panel);
}

/* Returns whether the snapshot is the slot's latest now. */
static bool adopt(struct panel *panel, struct snapshot_slot *slot, struct snapshot *snapshot) {
	slot->busy = false;
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
		panel_invalidate_tab(panel, tab);
	if (snapshot->settings == NULL) {
		panel_say_error(panel, &snapshot->err);
		snapshot_free(snapshot);
		return false;
	}
	snapshot_free(slot->latest);
	slot->latest = snapshot;
	return true;
}

static void on_view(void *context, struct snapshot *snapshot) {
	struct panel *panel = context;

	if (adopt(panel, &panel->view, snapshot))
		panel->findings = snapshot->findings;
	if (panel->view.outdated)
		request(panel, &panel->view, on_view);
	else
		follow_up_save(panel);
}

static void on_settings(void *context, struct snapshot *snapshot) {
	struct panel *panel = context;

	if (adopt(panel, &panel->loaded, snapshot)) {
		panel->settings = snapshot->settings;
		panel->has_new_settings = true;
		settings_watch_update(panel->settings_watch, panel->settings);
	}
	if (panel->loaded.outdated)
		request(panel, &panel->loaded, on_settings);
	else if (panel->started)
		request(panel, &panel->view, on_view);
}

bool panel_load(struct panel *panel, struct error *err) {
	struct snapshot *snapshot = panel->loaded.latest = panel_create_snapshot(panel);

	if (!snapshot_load(snapshot)) {
		*err = snapshot->err;
		return false;
	}
	panel->settings = snapshot->settings;
	panel->settings_watch = directory_watch_open(panel->loop, on_files_changed, panel);
	settings_watch_update(panel->settings_watch, panel->settings);
	return true;
}

void panel_refresh_view(struct panel *panel) {
	request(panel, &panel->view, on_view);
}

void panel_refresh(struct panel *panel) {
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
		panel_invalidate_tab(panel, tab);
	request(panel, &panel->loaded, on_settings);
}

bool panel_is_refreshing(const struct panel *panel) {
	return panel->loaded.busy || panel->view.busy;
}

void panel_probe(struct panel *panel) {
	arena_free(&panel->kernel_arena);
	panel->kernel = (findings){0};
	findings_in_kernel(&panel->kernel_arena, &panel->kernel, panel->settings);
	panel_invalidate_tab(panel, TAB_DEPENDENCIES);
}

void panel_free_model(struct panel *panel) {
	directory_watch_close(panel->settings_watch);
	snapshot_free(panel->loaded.latest);
	snapshot_free(panel->view.latest);
	arena_free(&panel->kernel_arena);
}

bool panel_save(struct panel *panel, const struct settings_change *change) {
	auto_arena struct arena arena = {0};
	const char *obstacle = NULL;
	struct settings_change undo;
	struct error err;

	if (!settings_save(panel->settings, change, &panel->undo->arena, &undo, &err)) {
		panel_say_error(panel, &err);
		return false;
	}
	if (undo.edits.count > 0 || undo.trust.count > 0)
		undo_record_save(panel, change, &undo);
	panel_refresh(panel);
	vec_each (edit, &change->edits)
		if (obstacle == NULL && !panel->loaded.busy)
			obstacle = edit_obstacle(panel->settings, change->scope, edit);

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
	return panel_save(panel, &(struct settings_change){scope, NULL, {&edit, 1, 1}});
}

enum scope panel_scope_for(const struct panel *panel, enum key_id key) {
	return keys[key].scopes == IN_TRUSTED ? SCOPE_USER : panel->scope;
}

void panel_next_scope(struct panel *panel) {
	auto_arena struct arena arena = {0};

	panel->scope = panel->scope == SCOPE_USER ? SCOPE_LOCAL : panel->scope + 1;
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
	return entry != NULL && entry->source->profile == NULL && !entry_in(entry, IN_ADMIN);
}

bool panel_delete(struct panel *panel, const struct entry *entry) {
	auto_arena struct arena arena = {0};

	if (!panel_may_edit(panel, entry))
		return false;
	if (entry->key == KEY_CREDENTIAL_PRESET && entry->path != NULL) {
		panel_say(
			panel, STYLE_CAUTION,
			"This comes with the credential preset: p in Config turns all of that off, "
			"and an allowRead entry opens one path");
		return false;
	}
	struct edit edit = edit_delete(&arena, entry);
	return panel_save(panel,
			  &(struct settings_change){entry->source->scope,
						    arena_strdup(&arena, entry->source->file),
						    {&edit, 1, 1}});
}

static bool undo_trust(struct panel *panel, const void *earlier, struct error *err) {
	auto_close int lock = state_lock(&panel->settings->places, err);

	return lock >= 0 && trust_restore_locked(&panel->settings->places, earlier, err);
}

static bool record_trust(struct panel *panel, const entries *list, bool trusted,
			 struct error *err) {
	auto_arena struct arena arena = {0};
	auto_close int lock = state_lock(&panel->settings->places, err);
	trust_undo *earlier = arena_new(&panel->undo->arena, trust_undo);
	strings lines = trust_question(&arena, panel->settings, list).lines;

	if (lock < 0 ||
	    !trust_record_locked(panel->settings, list, trusted, &panel->undo->arena, earlier, err))
		return false;
	undo_record(panel, undo_trust, earlier, "%s %s", trusted ? "trusted" : "declined",
		    list->count > 2 ? arena_printf(&arena, "%zu entries", list->count)
				    : strings_name_some(&arena, &lines));
	return true;
}

bool panel_trust(struct panel *panel, const entries *list, bool trusted) {
	struct error err;

	if (!record_trust(panel, list, trusted, &err)) {
		panel_say_error(panel, &err);
		return false;
	}
	panel_refresh(panel);
	panel_say(panel, trusted ? STYLE_GOOD : STYLE_MUTED,
		  trusted ? "Trusted (u undoes)" : "Left out; t in Config asks again");
	return true;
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

	if (text_equal(fingerprint(&arena, &now), prompt->data))
		panel_trust(panel, &pending, yes);
	else
		panel_review_trust(panel);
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

struct verdict panel_judge_host(const struct panel *panel, const struct host *host, uint16_t port) {
	const struct shared_state *state = &panel->session->state;

	return hosts_judge(panel->settings,
			   &(struct host_grants){state->approved, .in_session = true,
						 .read_only = state->read_only},
			   host, port);
}
