/*
 * layer.c: a host directory that a command can change, while the host's own stays as it is.
 *
 * It is an overlay of these, from the top:
 *   changes    this run's. Two overlays cannot share one, so each run locks a slot of its own
 *   made up    the targets of the mounts below it
 *   whiteouts  one for each hidden name, so that the host's file is not even under its cover
 *   kept       earlier runs' changes, moved here as each ended
 *   host
 * Commands can write changes and kept directly too, so no link in them is followed.
 */
#include "platform/linux/layer.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include "platform/base/clock.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/bind.h"
#include "platform/linux/overlayfs.h"
#include "platform/overlay.h"
#include "platform/tree.h"

enum { MAX_SLOTS = 256, MAX_DEPTH = 128 };

/* Moves the upper layer's entries into the lower, so that it alone shows what both did. */
static void merge(int from, int into, unsigned depth) {
	auto_arena struct arena arena = {0};
	strings names = directory_list(&arena, from);

	vec_each (name, &names) {
		auto_close int source = directory_open(from, *name);
		auto_close int target = source >= 0 ? directory_open(into, *name) : -1;

		if (target >= 0 && !overlay_is_opaque(source) && depth < MAX_DEPTH) {
			/* Unmarked, it would list its whiteouts if no other layer had it. */
			fsetxattr(target, OVERLAY_ORIGIN, "", 0, 0);
			merge(source, target, depth + 1);
			unlinkat(from, *name, AT_REMOVEDIR);
		} else if (renameat(from, *name, into, *name) != 0) {
			/* What stood in the way also hid the host's directory. */
			if (source >= 0)
				fsetxattr(source, OVERLAY_OPAQUE, "y", 1, 0);
			tree_remove_at(into, *name);
			renameat(from, *name, into, *name);
		}
	}
}

/* What a killed run has left in a slot goes to the next one that takes it. */
static int lock_slot(int host, const char *kept) {
	auto_arena struct arena arena = {0};

	for (int number = 0; number < MAX_SLOTS; number++) {
		auto_close int slot =
			directory_make(host, arena_printf(&arena, "%s.runs/%d", kept, number));

		if (slot < 0 || flock(slot, LOCK_EX | LOCK_NB) == 0)
			return take_fd(&slot);
	}
	return -1;
}

static bool add_whiteout(int whiteouts, const char *directory, const char *path) {
	auto_arena struct arena arena = {0};

	if (!path_within(path, directory) || text_equal(path, directory))
		return true;
	const char *name = path_join(&arena, ".", path_below(path, directory));
	auto_close int parent = directory_make(whiteouts, path_parent(&arena, name));
	if (parent < 0)
		return errno == ENOTDIR; /* below another one */
	return overlay_make_whiteout(parent, path_name(path)) || errno == EEXIST;
}

static bool add_whiteouts(int whiteouts, const struct layout *layout, size_t index) {
	auto_arena struct arena arena = {0};
	const char *directory = layout->mounts.items[index].path;

	vec_each (mount, &layout->mounts)
		if (mount->parent == index && mount->access != ACCESS_READONLY &&
		    !add_whiteout(whiteouts, directory, mount->path))
			return false;
	vec_each (mount, &layout->followed)
		if (mount->access == ACCESS_HIDDEN &&
		    !add_whiteout(whiteouts, directory, path_real(&arena, mount->path)))
			return false;
	return true;
}

bool layer_mount(struct mounts *mounts, const struct layout *layout, size_t index,
		 const char *made_up) {
	auto_arena struct arena arena = {0};
	const struct mount *mount = &layout->mounts.items[index];
	auto_close int host = path_open_exact(mounts->host, mount->path, O_PATH | O_DIRECTORY);
	auto_close int target = path_open_exact(mounts->root, mount->path, O_PATH);
	auto_close int targets = directory_make(mounts->scratch, made_up);
	auto_close int whiteouts =
		directory_make(mounts->scratch, arena_printf(&arena, "whiteouts%zu", index));

	if (host < 0 || target < 0 || targets < 0 || whiteouts < 0 ||
	    !add_whiteouts(whiteouts, layout, index))
		return false;

	auto_close int kept = directory_make(mounts->host, mount->content);
	auto_close int slot = kept >= 0 ? lock_slot(mounts->host, mount->content) : -1;
	auto_close int changes = directory_make(slot, "changes");
	auto_close int tree =
		overlay_create((int[]){targets, whiteouts, kept, host, -1}, changes, slot, 0);
	struct layer layer = {-1, -1};
	if (tree >= 0) {
		layer = (struct layer){take_fd(&kept), take_fd(&slot), now_ms()};
	} else {
		/* NFS and a container's overlay keep no changes, so memory does, for one run. */
		auto_close int memory =
			directory_make(mounts->scratch, arena_printf(&arena, "slot%zu", index));
		auto_close int brief = directory_make(memory, "changes");

		tree = overlay_create((int[]){targets, whiteouts, host, -1}, brief, memory, 0);
	}
	if (tree < 0) {
		mounts->states[index].layer_code = errno;
		return true;
	}
	mounts->states[index].layer = memcpy(xcalloc(1, sizeof(layer)), &layer, sizeof(layer));
	return mount_attach(tree, target);
}

void layers_report(const struct mounts *mounts, const struct layout *layout,
		   struct outbox *outbox) {
	for (size_t i = 0; i < layout->mounts.count; i++)
		if (mounts->states[i].layer_code != 0)
			outbox_report(outbox, SANDBOX_NO_LAYER, layout->mounts.items[i].path,
				      mounts->states[i].layer_code);
}

void layer_keep_changes(struct layer *layer) {
	if (layer == NULL || layer->slot < 0)
		return;
	auto_close int changes = directory_open(layer->slot, "changes");

	merge(changes, layer->kept, 0);
	overlay_tidy(layer->slot, layer->mounted_at);
}
