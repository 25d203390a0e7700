/* hook_protocol.h: what each agent says to its hook, and the form of the answer. */
#pragma once

#include "engine/agents/known_agents.h"
#include "engine/policy/verdict.h"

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
