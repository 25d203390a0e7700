/* known_agents.h: the agents whose calls Cordon can take. */
#pragma once

#include "platform/base/arena.h"

enum agent_id { AGENT_CLAUDE, AGENT_CODEX, AGENT_GEMINI, AGENT_OPENCODE, AGENT_COUNT };

struct known_agent {
	const char *name, *title;
	const char *event, *tool;  /* of a shell call; NULL if the agent has no hooks */
	const char *root_variable; /* set for its hooks; or NULL */
	const char *pid_variable;  /* set for its commands; or NULL */
};

extern const struct known_agent known_agents[AGENT_COUNT];

/* AGENT_COUNT if there is none of that name. */
enum agent_id agent_find(const char *name);
/* The agent's process, as it names itself to this one; or 0. */
pid_t agent_pid(enum agent_id agent);
/* The directory that it works in, whatever its commands have changed to; or NULL. */
const char *agent_working_directory(struct arena *arena, enum agent_id agent);
