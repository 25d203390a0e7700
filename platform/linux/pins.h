/* pins.h: keeping the directories on the way to a covered path from being renamed. */
#pragma once

#include "platform/linux/mounts.h"

/* All of the layout's, while the view is built. */
bool pins_create(const struct mounts *mounts, const struct layout *layout, struct error *err);
/* One more, later. label shows in the mount table. */
bool pins_add(struct mounts *mounts, int target, const char *label);
