/* stand_in.h: showing a private copy in place of a read-only file. */
#pragma once

#include "platform/linux/mounts.h"

/* Makes the mount's copy, and covers the file with a link to it. */
bool stand_in_show(const struct mounts *mounts, const struct layout *layout,
		   const struct mount *mount);
/* Covers target with that link again. */
bool stand_in_cover(const struct mounts *mounts, const struct layout *layout,
		    const struct mount *mount, int target);
/* The directory of all the copies, or -1. */
int stand_ins_open(const struct mounts *mounts);
