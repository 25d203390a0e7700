/* bind.h: making, attaching and detaching mounts, all by descriptor. */
#pragma once

#include <sys/mount.h>

#include "platform/base/error.h"

enum {
	MOUNT_WRITABLE = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
	MOUNT_READONLY = MOUNT_WRITABLE | MOUNT_ATTR_RDONLY,
	MOUNT_DEVICE = MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY, /* stops chmod, not writes */
};

/* Binds what source names (a descriptor and a name in it, or "") onto the descriptor target. */
bool mount_bind(int source, const char *name, int target, uint64_t attributes);
/* The same in two steps. */
int mount_clone(int source, const char *name, uint64_t attributes);
bool mount_attach(int tree, int target);
/* Takes away the mount whose root fd is. */
bool mount_detach(int fd);

/* A new, unattached file system, or -1. Options are name, value (NULL for a flag), ..., NULL. */
int filesystem_create(const char *type, unsigned attributes, const char *const *options);
int filesystem_create_proc(void);
/* Words the errno of that. Returns false. */
bool explain_proc_failure(struct error *err, int code);
