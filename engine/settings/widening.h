/* widening.h: whether a repository's entry gives commands more than they would have without it. */
#pragma once

#include "engine/settings/settings.h"

/* Call it once all weaker entries of the list are settled. */
bool entry_widens(struct settings *settings, const struct entry *entry);
/* Whether the entry reaches into a path that trusted settings hide. */
bool entry_touches_trusted_deny(struct settings *settings, const struct entry *entry);
