/* locks.h: what stronger settings forbid the weaker scopes to say. */
#pragma once

#include "engine/settings/settings.h"

void locks_apply(struct settings *settings);
/* The part that must come before profiles are read: which of them may be chosen. */
void locks_apply_to_profiles(struct settings *settings);

/* Why the sandbox could not enforce the read block, or NULL. */
const char *settings_read_block_obstacle(const struct settings *settings);

/* Whether managed settings have the key, even as an empty list. */
bool settings_managed_sets(const struct settings *settings, enum key_id key);
