/* settings.h: bringing the user's own settings and instructions into a whole agent's state. */
#pragma once

#include "engine/agents/whole/state.h"
#include "engine/policy/paths.h"

/* Needs the lock. */
bool agent_settings_bring(struct agent_state *state, struct paths *paths, struct error *err);

/* Whether the user's rules let that file of theirs be copied into the sandbox. */
bool agent_may_copy(const struct paths *paths, const char *path);
