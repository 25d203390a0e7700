/* mounts.h: the sandbox's view of the file system. */
#pragma once

#include "platform/base/error.h"
#include "platform/linux/layout.h"

struct mounts {
	int host;    /* the host's root, until mounts_build() is done */
	int root;    /* the sandbox's root */
	int scratch; /* a tmpfs, covered inside, from which everything made up is bound */
	int proc;    /* a fresh /proc, or -1 */
	int pts;
	int *held;	  /* for each mount of the layout, its placeholder or -1 */
	bool *unholdable; /* its file system cannot keep a placeholder: quarantine instead */
};

/* The part that needs no layout. A /proc that cannot be mounted sets *proc_code instead of err. */
bool mounts_prepare(struct mounts *mounts, int *proc_code, struct error *err);
/* Builds the view and makes it the caller's root. */
bool mounts_build(struct mounts *mounts, const struct layout *layout, struct error *err);
/* Puts one mount of the layout in place; again, once the host has detached it. */
bool mounts_apply(struct mounts *mounts, const struct layout *layout, size_t index,
		  struct error *err);
/* Closes everything, which lets go of the placeholders. */
void mounts_release(struct mounts *mounts, const struct layout *layout);

/* Binds what source names (a descriptor and a name in it, or "") onto the descriptor target. */
bool mounts_bind(int source, const char *name, int target, uint64_t attributes);
bool mounts_attach(int tree, int target);

/* pseudofs.c: fills the scratch directory called name with the usual device names. */
bool devices_prepare(const struct mounts *mounts, const char *name);
bool devices_attach(const struct mounts *mounts, const char *path);
bool processes_attach(const struct mounts *mounts, const struct layout *layout, const char *path);
