/* trust_prompt.h: asking before a run about a repository's entries that widen the sandbox. */
#pragma once

#include <uv.h>

#include "engine/run/live_settings.h"

/* For an agent's call, rules and exclusions matter too. */
void trust_prompt(uv_loop_t *loop, struct live_settings *live, bool agent_call, bool may_ask);
