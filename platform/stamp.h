/* stamp.h: telling, without reading it, that a file is as it was. */
#pragma once

#include "platform/base/arena.h"

/*
 * Text that differs once the file has changed: its inode and ctime, which no command can set.
 * NULL if that cannot be relied on: just after a change, or on a network or FUSE mount.
 */
const char *file_stamp(struct arena *arena, int fd);

/* Text that tells a file from a later one of the same name, or NULL if nothing is there. */
const char *file_identity(struct arena *arena, const char *path);
