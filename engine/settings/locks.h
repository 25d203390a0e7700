/* locks.h: what stronger settings forbid the weaker scopes to say. */
#pragma once

#include "engine/settings/settings.h"

void locks_apply(struct settings *settings);
/* Whether the entry reaches into a path that trusted settings hide. */
bool entry_touches_trusted_deny(struct settings *settings, const struct entry *entry);
/* Why the sandbox could not enforce the read block, or NULL. */
const char *settings_read_block_obstacle(const struct settings *settings);
