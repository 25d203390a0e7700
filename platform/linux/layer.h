/* layer.h: a host directory that a command can change, while the host's own stays as it is. */
#pragma once

#include "platform/linux/mounts.h"
#include "platform/linux/outbox.h"

struct layer {
	/* Both are -1 if the changes last only for this run. */
	int kept;
	int slot; /* locked until init ends */
	uint64_t mounted_at;
};

/*
 * Mounts the layout's layer at index. The mounts below it find their targets in the scratch
 * directory called made_up. If the kernel refuses an overlay, the directory stays read-only.
 */
bool layer_mount(struct mounts *mounts, const struct layout *layout, size_t index,
		 const char *made_up);
/* Names those that have stayed so. */
void layers_report(const struct mounts *mounts, const struct layout *layout, struct outbox *outbox);
/* Keeps what the command changed, for later runs. Call once its processes have ended. */
void layer_keep_changes(struct layer *layer);
