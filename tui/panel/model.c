/* model.c: the settings as the panel holds them, and loading them again. */
#include "tui/panel/model.h"

#include "engine/settings/sources.h"
#include "engine/settings/watch.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"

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
		snapshot_destroy(snapshot);
		return false;
	}
	snapshot_destroy(slot->latest);
	slot->latest = snapshot;
	return true;
}

static void on_view(void *context, struct snapshot *snapshot) {
	struct panel *panel = context;

	if (adopt(panel, &panel->view, snapshot))
		panel->findings = snapshot->findings;
	if (panel->view.outdated)
		request(panel, &panel->view, on_view);
	panel_follow_up_saves(panel);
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
	panel_follow_up_saves(panel);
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
	snapshot_destroy(panel->loaded.latest);
	snapshot_destroy(panel->view.latest);
	arena_free(&panel->kernel_arena);
}
