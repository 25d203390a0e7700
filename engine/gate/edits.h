/* edits.h: the writes that need no prompt: some redirections, and edits in acceptEdits mode. */
#pragma once

#include "engine/gate/analysis.h"

/* Whether none of its redirections needs a prompt. */
bool edits_allow_redirections(const struct analysis *analysis, const struct invocation *invocation);
/* Whether it is an edit that the acceptEdits mode allows. */
bool edits_allow_invocation(const struct analysis *analysis, const struct invocation *invocation);
