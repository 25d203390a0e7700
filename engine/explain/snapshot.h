/* snapshot.h: settings and what follows from them, worked out without blocking a session. */
#pragma once

#include <uv.h>

#include "engine/explain/check.h"
#include "engine/explain/findings.h"
#include "engine/explain/overview.h"

struct snapshot_check {
	struct check check;
	struct check_result result;
	bool answered; /* if not, err says why */
	struct error err;
};

/*
 * Loading, previewing and checking may each expand a glob, which can walk the disk for minutes. A
 * snapshot has settings of its own, so the thread that does so shares nothing that changes.
 */
struct snapshot {
	struct arena arena;
	struct settings_options options;
	bool wants_preview, wants_overview;
	VEC(struct snapshot_check) checks;

	struct settings *settings; /* may be faulty; if NULL, err says why */
	struct error err;
	struct preview preview;
	findings findings; /* these two come with the preview, if wanted */
	overview overview;

	void (*done)(void *context, struct snapshot *snapshot);
	void *context;
};

/* Copies what a session may change in options, and borrows the rest. */
struct snapshot *snapshot_create(const struct settings_options *options);
/* Copies check. */
void snapshot_add_check(struct snapshot *snapshot, const struct check *check);
/* Hands the snapshot to done when it is complete, which may be before this returns. */
void snapshot_start(uv_loop_t *loop, struct snapshot *snapshot,
		    void (*done)(void *context, struct snapshot *snapshot), void *context);
/* Loads only the settings, and waits for that. */
bool snapshot_load(struct snapshot *snapshot);
void snapshot_destroy(struct snapshot *snapshot);
