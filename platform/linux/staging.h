/* staging.h: showing the host's trees with every write held in a stage. */
#pragma once

#include "platform/linux/mounts.h"
#include "platform/linux/outbox.h"

/* Locks the stage, and sets mounts->staging. Call it before anything is mounted. */
bool staging_begin(struct mounts *mounts, const struct layout *layout, struct error *err);
/* Mounts the layout's staged tree at index. */
bool staging_mount(struct mounts *mounts, const struct layout *layout, size_t index,
		   struct error *err);
/* False if an earlier command has taken path away, in the stage. */
bool staging_shows(const struct mounts *mounts, const char *path);
/* Whether the sandbox can then do without the mount. */
bool staging_can_lack(const struct mounts *mounts, const struct mount *mount, struct error *err);
/* Names what has had to stay read-only. Accepts NULL. */
void staging_report(const struct staging *staging, struct outbox *outbox);
/* Call once the command's processes have ended. Accepts NULL. */
void staging_end(struct staging *staging);
