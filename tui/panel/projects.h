/* projects.h: the projects that one window serves. Each has its own panel and session. */
#pragma once

#include "engine/session/server.h"
#include "tui/panel/undo.h"

enum { MAX_PROJECTS = 128 };

struct projects {
	uv_loop_t *loop;
	const struct settings_options *options; /* from the command line */
	struct arena arena;
	const char *where;
	VEC(struct panel *) panels; /* the first is the one that was started in */
	struct panel *shown;
	struct session *worktree_lobby, *all_lobby; /* or NULL */
	const char *worktrees_name;
	struct link *holder; /* to the panel that has that name instead; or NULL */
	struct alarm *takeover;
	struct undo_log undo;

	/* approvals.c */
	bool put_aside;
	uint64_t notified_ms;
};

bool projects_open(struct projects *projects, bool all, struct error *err);
void projects_close(struct projects *projects);
void projects_free(struct projects *projects);
/* How many prompts wait, in all of them. */
size_t projects_waiting(const struct projects *projects);
const char *project_name(struct arena *arena, const struct panel *panel);
