/* guard.h: keeping paths protected while the host changes them. */
#pragma once

#include "platform/linux/layout.h"
#include "platform/linux/mounts.h"

struct guard {
	int mount_table; /* reports POLLPRI when a mount vanishes */
	uint64_t next_round;
	uint64_t *absent_since; /* for each mount of the layout */
};

void guard_start(struct guard *guard, const struct layout *layout);
/* Covers what has come uncovered and quarantines what has appeared. Reports on channel. */
bool guard_round(struct guard *guard, struct mounts *mounts, const struct layout *layout,
		 int channel, struct error *err);
/* Quarantines what stands at paths that could not be held. Call before mounts_release(). */
void guard_finish(struct guard *guard, const struct mounts *mounts, const struct layout *layout,
		  int channel);
/* In the host's view, once nothing runs: quarantines, and removes placeholders. */
void guard_clean_up(const struct layout *layout, int channel);
