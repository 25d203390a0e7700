/* login.h: a whole agent's log-in, the one thing that its projects share. */
#pragma once

#include "engine/agents/whole/state.h"
#include "engine/policy/paths.h"

struct login_item {
	const char *name; /* as the state's files have it */
	const char *path; /* in the project's part */
	const char *key;  /* NULL: the whole file */
	const char *host; /* the user's own file; NULL if it may not be copied */
};

typedef VEC(struct login_item) login_items;

login_items login_find(struct agent_state *state, const struct paths *paths);
/* A cheap look at the files, for a running agent: whether any is not as at the last look. */
bool login_may_have_changed(struct agent_state *state, const login_items *items);
/* Hides each agent's real log-in. */
void login_hide_all(struct paths *paths);

/* These need the lock. While the agent runs, they leave alone the files that hold more. */
/* Takes what the agent has changed since login_give(), for all its projects. */
bool login_take(struct agent_state *state, const login_items *items, bool running,
		struct error *err);
/* Gives it the latest that was taken, or else the user's own. */
bool login_give(struct agent_state *state, const login_items *items, bool running,
		struct error *err);
