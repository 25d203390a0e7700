/* access_rules.h: turning the rules on paths into the part of a plan that the sandbox enforces. */
#pragma once

#include "engine/policy/paths.h"

/* Fills in the plan's access rules and lists of paths, which then borrow from paths. */
void paths_plan(struct paths *paths, struct plan *plan);
