/* dialects.h: the agents whose calls Cordon can take, and what each says to its hook. */
#pragma once

#include "engine/policy/verdict.h"

enum agent_id { AGENT_CLAUDE, AGENT_CODEX, AGENT_GEMINI, AGENT_OPENCODE, AGENT_COUNT };

struct agent_dialect {
	const char *name, *title;
	const char *event, *tool;  /* of a shell call; NULL if the agent has no hooks */
	const char *root_variable; /* set for its hooks; or NULL */
	const char *pid_variable;  /* set for its commands; or NULL */
};

extern const struct agent_dialect agent_dialects[AGENT_COUNT];

/* AGENT_COUNT if there is none of that name. */
enum agent_id agent_find(const char *name);
/* The agent's process, as it names itself to this one; or 0. */
pid_t agent_pid(enum agent_id agent);
/* The directory that it works in, whatever its commands have changed to; or NULL. */
const char *agent_working_directory(struct arena *arena, enum agent_id agent);

/* One input of a hook. It borrows the JSON. */
struct hook_request {
	enum {
		HOOK_OTHER, /* known, and none of Cordon's business */
		HOOK_CALL,
		HOOK_PATCH, /* codex edits files */
		HOOK_START,
		HOOK_DIRECTORY_ADDED,
	} kind;
	enum agent_id agent;
	const cJSON *json, *input;
	const char *event;
	const char *text; /* the command, the patch or the directory */
};

/* With AGENT_COUNT, the input's shape tells the agent. A shape that is not known is an error. */
bool hook_request_read(struct hook_request *request, const cJSON *json, enum agent_id agent,
		       struct error *err);

/* These print an answer. command replaces the call's own, unless it is NULL. */
void hook_reply(const struct hook_request *request, enum decision decision, const char *reason,
		const char *command);
void hook_reply_with_context(const struct hook_request *request, const char *text);
