/*
 * state.h: where a whole agent keeps what it writes.
 *
 * It is STATE/agents/NAME, which no other command sees. Version 1 has:
 *   version          "1\n"
 *   lock             flock()ed while Cordon reads or writes any of the rest
 *   login.json       {ITEM: VALUE}: what the agent has made of its log-in, in whichever project
 *   PROJECT_ID/      the only part that the agent sees, and it may do anything there
 *   PROJECT_ID.json  what Cordon last put there: {"links": {PATH: TARGET}, "copies": {PATH: TEXT},
 *                    "login": {ITEM: VALUE}}
 * An ITEM is PATH, with the file's text as its value, or PATH:KEY. The value null is a log-out.
 * For a staged run PROJECT_ID is followed by "-STAGE.stage": a hook that it saved would otherwise
 * run when writes are no longer held.
 */
#pragma once

#include "engine/agents/whole/catalog.h"

enum { MAX_AGENT_FILE = 64 << 20 }; /* Claude Code's .claude.json grows with every project */

struct agent_state {
	struct arena arena;
	const struct agent_kind *kind;
	const char *path;	 /* of the project's part; real */
	const char *record_name; /* PROJECT_ID.json */
	int shared, own, lock;	 /* STATE/agents/NAME, the project's part, and the lock file */
	uint64_t login_stamp;	 /* of login_may_have_changed() */
	cJSON *record;		 /* while locked */
};

/* Creates it if need be. stage may be NULL. Close it either way. */
bool agent_state_open(struct agent_state *state, const struct agent_kind *kind,
		      const struct places *places, const char *stage, struct error *err);
void agent_state_close(struct agent_state *state);

/* Loads the record. */
bool agent_state_lock(struct agent_state *state, struct error *err);
/* Saves it. */
bool agent_state_unlock(struct agent_state *state, struct error *err);
/* A JSON file beside the record; an empty object if there is none. */
cJSON *agent_state_load(const struct agent_state *state, const char *name);
bool agent_state_save(const struct agent_state *state, const char *name, const cJSON *json,
		      struct error *err);
/* For a failure in the project's part. Returns false. */
bool agent_state_explain(const struct agent_state *state, const char *path, struct error *err);
