/* snapshot.c: settings and what follows from them, worked out without blocking a session. */
#include "engine/explain/snapshot.h"

#include "engine/explain/overview.h"
#include "platform/base/task.h"
#include "platform/base/text.h"

struct snapshot *snapshot_create(const struct settings_options *options) {
	struct snapshot *snapshot = xcalloc(1, sizeof(*snapshot));

	snapshot->options = *options;
	snapshot->options.added_directories =
		strings_copy(&snapshot->arena, &options->added_directories);
	snapshot->options.permission_mode = arena_copy(&snapshot->arena, options->permission_mode);
	return snapshot;
}

void snapshot_add_check(struct snapshot *snapshot, const struct check *check) {
	struct arena *arena = &snapshot->arena;
	struct check copy = *check;

	copy.kind = arena_strdup(arena, check->kind);
	copy.target = arena_strdup(arena, check->target);
	copy.directory = arena_strdup(arena, check->directory);
	copy.grants.approved = strings_copy(arena, &check->grants.approved);
	copy.grants.read_only = strings_copy(arena, &check->grants.read_only);
	copy.hosts = strings_copy(arena, &check->hosts);
	vec_push(arena, &snapshot->checks, (struct snapshot_check){copy});
}

bool snapshot_load(struct snapshot *snapshot) {
	snapshot->settings = settings_load(&snapshot->options, NULL, &snapshot->err);
	return snapshot->settings != NULL;
}

/* Hosts are checked on the loop's thread, which owns the cache of this machine's addresses. */
static void run_checks(struct snapshot *snapshot, bool hosts) {
	vec_each (each, &snapshot->checks) {
		if (snapshot->settings == NULL)
			each->err = snapshot->err;
		else if (text_among(each->check.kind, "host request") == hosts)
			each->answered = check_run(&snapshot->arena, snapshot->settings,
						   &each->check, &each->result, &each->err);
	}
}

static void work(void *data) {
	struct snapshot *snapshot = data;

	if (snapshot_load(snapshot) && snapshot->wants_preview)
		preview_build(&snapshot->preview, snapshot->settings);
	if (snapshot->settings != NULL && snapshot->wants_overview) {
		findings_in_settings(&snapshot->arena, &snapshot->findings, &snapshot->preview);
		snapshot->overview = overview_build(&snapshot->arena, snapshot->preview.paths,
						    &snapshot->findings);
	}
	run_checks(snapshot, false);
}

static void finish(void *data) {
	struct snapshot *snapshot = data;

	run_checks(snapshot, true);
	snapshot->done(snapshot->context, snapshot);
}

void snapshot_start(uv_loop_t *loop, struct snapshot *snapshot,
		    void (*done)(void *, struct snapshot *), void *context) {
	snapshot->done = done;
	snapshot->context = context;
	task_run(loop, work, finish, snapshot);
}

void snapshot_destroy(struct snapshot *snapshot) {
	if (snapshot == NULL)
		return;
	preview_free(&snapshot->preview);
	settings_free(snapshot->settings);
	arena_free(&snapshot->arena);
	free(snapshot);
}
