/* pseudofs.h: the sandbox's /dev and /proc. On failure errno says why. */
#pragma once

#include "platform/linux/mounts.h"

/* Fills the scratch directory called name with the usual links, and the devices' mount points. */
bool devices_prepare(const struct mounts *mounts, const char *name);
/* Once that directory is mounted at path. */
bool devices_attach(const struct mounts *mounts, const char *path);
bool proc_attach(const struct mounts *mounts, const struct layout *layout, const char *path);
