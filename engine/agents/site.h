/* site.h: where Cordon is installed in an agent, and the lines that start it from there. */
#pragma once

#include "engine/agents/known_agents.h"
#include "engine/settings/keys.h"
#include "engine/settings/places.h"

static const enum scope site_scopes[] = {SCOPE_LOCAL, SCOPE_USER}; /* strongest first */

/* One agent's settings in one scope: local or user. */
struct site {
	enum agent_id agent;
	enum scope scope;
	const char *file;
	const char *project; /* NULL in the user scope */
	const char *needed;  /* a directory without which the file is not read; or NULL */
	/*
	 * A script that starts Cordon as the agent's shell, and the key that names it; NULL for an
	 * agent that has only hooks. Those keys take a program with no arguments, hence the script.
	 */
	const char *launcher, *launcher_key;
	const char *briefing; /* a file beside it, if no hook can brief the model */
};

struct site site_find(struct arena *arena, const struct places *places, enum agent_id agent,
		      enum scope scope);
/* Codex's own directory. */
const char *site_codex_home(struct arena *arena, const struct places *places);

/* Where this program is, or NULL. */
const char *site_own_path(struct arena *arena, struct error *err);
/* The shell line that runs the hook. */
const char *site_hook_line(struct arena *arena, const char *self, enum agent_id agent,
			   const strings *profiles);
bool site_write_launcher(const struct site *site, const char *self, const strings *profiles,
			 struct error *err);

/* The program in a line that runs a Cordon's hook, even one that has moved since; else NULL. */
const char *site_hook_program(struct arena *arena, const char *line);
/* Whether path, which may be NULL, looks like a launcher's. */
bool site_is_launcher(const char *path);
