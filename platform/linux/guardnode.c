/* guardnode.c: looking at one of the guard's names, and keeping hold of what is there. */
#include "platform/linux/guardnode.h"

#include <sys/sysmacros.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/mirror.h"
#include "platform/linux/pins.h"

void node_fail(struct repair *repair, const struct guard_node *node) {
	if (errno == ENOENT || repair->failed)
		return;
	repair->failed = true;
	mounts_explain(&repair->failure, node->path);
}

bool statx_at(int directory, const char *name, struct statx *info) {
	return statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
		     STATX_TYPE | STATX_MODE | STATX_INO | STATX_NLINK | STATX_UID | STATX_MNT_ID,
		     info) == 0;
}

dev_t statx_device(const struct statx *info) {
	return makedev(info->stx_dev_major, info->stx_dev_minor);
}

int node_open(const struct guard_node *node, int flags) {
	return path_open_exact(node->parent->fd, node->name, flags | O_NOFOLLOW);
}

bool node_is_writable(const struct repair *repair, const struct guard_node *directory) {
	return !mounts_made_up(repair->mounts, directory->device) &&
	       !on_read_only_mount(directory->fd);
}

int node_watched_fd(const struct guard_node *node) {
	return node->mirror != NULL ? mirror_source(node->mirror) : node->fd;
}

bool node_is_crowded(const struct guard_node *node) {
	return node->entered && node->children.count >= MANY_NAMES && node->mirror == NULL;
}

void node_watch(struct repair *repair, struct guard_node *node) {
	repair->blind |= !dirwatch_add(&repair->dirwatch, node_watched_fd(node), node);
	repair->wants_rescan |= repair->blind || node_is_crowded(node);
}

void node_forget(struct repair *repair, struct guard_node *node) {
	if (node->fd < 0)
		return;
	vec_each (child, &node->children) {
		(*child)->hold_at = 0;
		if (!(*child)->moved)
			node_forget(repair, *child);
	}
	dirwatch_remove(&repair->dirwatch, node_watched_fd(node));
	fd_close(&node->fd);
	node->mirror = NULL;
	node->entered = node->held = node->pinned = node->granted = false;
}

void node_pin(struct repair *repair, struct guard_node *node) {
	struct statx info;

	node->pin = true;
	if (node->pinned || node->moved || node->quarantine || node->parent == NULL)
		return;
	node->pinned = true;
	if (node->mount_id != node->parent->mount_id || !node_is_writable(repair, node->parent) ||
	    (repair->first_round && node->inode == node->pinned_at_start))
		return;
	if (!pins_add(repair->mounts, node->fd, node->name) && statx_at(node->fd, "", &info) &&
	    info.stx_nlink > 0)
		node_fail(repair, node);
}

void node_pin_way_to(struct repair *repair, const struct guard_node *node) {
	for (struct guard_node *above = node->parent; above != NULL && !node->moved;
	     node = above, above = above->parent)
		node_pin(repair, above);
}

void node_identify(struct guard_node *node, const struct statx *info) {
	node->device = statx_device(info);
	node->inode = info->stx_ino;
	node->mount_id = info->stx_mnt_id;
}

bool node_is_unchanged(const struct guard_node *node, const struct statx *info) {
	return node->device == statx_device(info) && node->inode == info->stx_ino &&
	       node->mount_id == info->stx_mnt_id;
}
