/* unchanged.h: making hidden and masked files look unchanged to the command's git. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/run/report/report.h"

/* Adds to the plan's likenesses and environment, and to the rules. Call it before paths_plan(). */
void unchanged_prepare(struct plan *plan, struct paths *paths);
/* Once the command has ended: takes the made-up sizes out of each index again. */
void unchanged_finish(struct report *report, const struct plan *plan, const struct paths *paths);
