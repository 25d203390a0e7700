/* stamp.h: telling, without reading it, that a file is as it was. */
#pragma once

#include "platform/base/arena.h"

/*
 * Text that differs once the file has changed: its inode and ctime, which no command can set.
 * NULL if that cannot be relied on: just after a change, or on a network or FUSE mount.
 */
const char *file_stamp(struct arena *arena, int fd);

/* The same for the entries of a directory, in a form for thousands. All zero if it has none. */
struct directory_stamp {
	uint64_t device, inode;
	int64_t seconds, nanoseconds;
};

/* Spares a look at the file system for each directory. Zero-initialise one to start it. */
struct stamper {
	uint64_t device;
	bool is_reliable;
};

/* False within two seconds of a change, and where entries can change while the ctime stays. */
bool directory_stamp(struct stamper *stamper, int fd, struct directory_stamp *stamp);
bool directory_has_stamp(int base, const char *path, const struct directory_stamp *stamp);
/* Differs once the clock is set or the machine restarts, after which a stamp could come again. */
int64_t stamps_epoch(void);

/* Text that tells a file from a later one of the same name, or NULL if nothing is there. */
const char *file_identity(struct arena *arena, const char *path);
