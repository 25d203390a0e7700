/* checkup.h: doctor's findings on the agents that Cordon is installed in. */
#pragma once

#include "engine/agents/site.h"
#include "engine/explain/findings.h"

/* What the files say. Returns whether Cordon is installed there, and worth a trial. */
bool checkup_read(struct arena *arena, findings *found, const struct settings *settings,
		  const struct site *site);
/* For every agent and scope. With trial, it also sends each a call, as the agent would. */
void checkup_all(struct arena *arena, findings *found, const struct settings *settings, bool trial);
