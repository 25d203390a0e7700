/* briefing.h: what the model is told: of the sandbox at the start, and of each refusal. */
#pragma once

#include "engine/agents/known_agents.h"
#include "engine/run/report/report.h"

const char *briefing_text(struct arena *arena, const char *root, enum agent_id agent,
			  bool may_retry);
/* After a sandboxed call, on stderr. Prints nothing for a clean one. */
void briefing_print_report(struct report *report);
/* What follows a call's stderr when something was refused. */
const char *violations_block(struct arena *arena, const strings *violations);
