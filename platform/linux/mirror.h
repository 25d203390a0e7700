/* mirror.h: a read-only directory, rebuilt so that the host cannot uncover a file in it. */
#pragma once

#include "platform/linux/mounts.h"

/*
 * Mounts the mirror that the layout has at index, and puts it in mounts->states. Does nothing, and
 * succeeds, if the directory cannot be listed or is too large.
 */
bool mirror_create(struct mounts *mounts, const struct layout *layout, size_t index);
/* The host's directory. Call mirror_update() when its entries change. */
int mirror_source(const struct mirror *mirror);
void mirror_update(struct mirror *mirror);
/* It may be NULL. */
void mirror_close(struct mirror *mirror);
