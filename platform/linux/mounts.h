/* mounts.h: the sandbox's view of the file system. */
#pragma once

#include <sys/mount.h>
#include <sys/types.h>

#include "platform/base/error.h"
#include "platform/linux/layout.h"

struct hold {
	int fd;	      /* keeps a placeholder, or -1 */
	bool is_file; /* if not, fd is the placeholder itself */
};

/* What building one mount of the layout has left for the guard. */
struct mount_state {
	struct hold hold;
	struct mirror *mirror;
	struct layer *layer;
	int layer_code; /* why the kernel has refused its overlay, or 0 */
};

struct mounts {
	int host;    /* the host's root, until mounts_build() is done */
	int root;    /* the sandbox's root */
	int scratch; /* a tmpfs, covered inside, from which everything made up is bound */
	int stock;   /* the same, read-only */
	int proc;    /* a fresh /proc, or -1 */
	int pts;
	int spared; /* a file system to cover absent directories with, or -1 */
	dev_t scratch_device, spared_device;
	struct staging *staging;    /* NULL if nothing is staged */
	struct renamed *renamed;    /* NULL if nothing is hidden in an overlay */
	struct mount_state *states; /* for each mount of the layout */
	ino_t *pinned;		    /* for each pin of the layout: what it was put on, or 0 */
	bool left_unheld;	    /* some absent path has no placeholder yet */
	size_t later_pins, mirrored_entries;
};

/* The part that needs no layout. A /proc that cannot be mounted sets *proc_code instead of err. */
bool mounts_prepare(struct mounts *mounts, int *proc_code, struct error *err);
/* Builds the view and makes it the caller's root. */
bool mounts_build(struct mounts *mounts, const struct layout *layout, struct error *err);

/* Closes everything, which lets go of the placeholders. */
void mounts_release(struct mounts *mounts, const struct layout *layout);

/* Once the view is built: restricts target as mount asks. */
bool mounts_cover(const struct mounts *mounts, const struct layout *layout,
		  const struct mount *mount, int target);

/* Whether what is on that device is the sandbox's own, and nothing of the host's. */
static inline bool mounts_made_up(const struct mounts *mounts, dev_t device) {
	return device == mounts->scratch_device || device == mounts->spared_device;
}
/* Whether errno means a directory that root's Cordon may enter, but its command may not. */
bool mounts_out_of_reach(int root, const char *path);
/* Words errno as a failure to mount something on path. Returns false. */
bool mounts_explain(struct error *err, const char *path);

/* Binds a name of the scratch space, read-only. */
bool mounts_bind_stock(const struct mounts *mounts, const char *name, int target);
