/* agent.h: running a whole agent as a command. */
#pragma once

#include "engine/agents/whole/catalog.h"
#include "engine/run/run.h"

struct whole_agent;

/* Between run_begin() and run_execute(). The run's command must start with the agent's name. */
struct whole_agent *whole_agent_begin(struct run *run, const struct agent_kind *kind,
				      struct error *err);
/* After run_execute(), whatever came of it. Accepts NULL. */
void whole_agent_end(struct whole_agent *agent);
