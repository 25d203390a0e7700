/* hook.h: answering an agent's hook. */
#pragma once

#include "engine/agents/known_agents.h"
#include "engine/settings/settings.h"

struct hook_options {
	enum agent_id agent;  /* AGENT_COUNT: the input tells */
	bool prefix_in_force; /* Claude Code has started this through the installed prefix */
};

/* Reads a request from stdin and answers on stdout. If false, it has said why: block the call. */
bool hook_answer(struct settings_options *options, struct hook_options hook);
/* After a batch of Claude Code's calls, or a new prompt: drops the handovers that are left. */
void hook_expire(void);
