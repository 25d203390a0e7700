/* renamed.h: hiding what the host renames beneath an overlay. */
#pragma once

#include "platform/linux/dirwatch.h"
#include "platform/linux/mounts.h"
#include "platform/linux/outbox.h"

/* Sets mounts->renamed, if anything is hidden in a stage or a layer. Call it before any mount. */
bool renamed_open(struct mounts *mounts, const struct layout *layout);
/*
 * Covers each hidden file or directory that has a new name. Call it once the view is built, and
 * again whenever dirwatch names mounts->renamed as the owner of a change.
 */
bool renamed_cover(const struct mounts *mounts, struct dirwatch *dirwatch, struct outbox *outbox,
		   struct error *err);
