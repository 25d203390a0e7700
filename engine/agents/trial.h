/* trial.h: sending an installed hook a call, as its agent would. */
#pragma once

#include "engine/agents/site.h"

/* NULL if the call ran inside the sandbox; otherwise what was printed. */
const char *trial_call(struct arena *arena, const struct site *site, const char *directory);
