/* readonly.h: the commands that need no rule, because they change nothing. */
#pragma once

#include "engine/gate/analysis.h"

/* Leaves redirections to edits_allow_redirections(). */
bool readonly_allows(const struct analysis *analysis, const struct invocation *invocation);
