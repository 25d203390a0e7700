/* landlock.h: a second lock on writes, for the ways round a read-only mount. */
#pragma once

#include "platform/base/error.h"
#include "platform/linux/layout.h"

/* Sets *ruleset, or -1 where Landlock is not used. The inherited descriptors keep their access. */
bool landlock_prepare(const struct layout *layout, const int *inherited, size_t count, int *ruleset,
		      struct error *err);
bool landlock_enforce(int ruleset);
