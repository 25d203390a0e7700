/*
 * repair.c: bringing one of the guard's names into line with what is on the disk.
 *
 * What to do follows from what is there now, never from an event. So events may be merged, repeated
 * or forged, and whatever changes during a look leaves an event for another.
 */
#include "platform/linux/repair.h"

#include <limits.h>
#include <sys/file.h>

#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/absent.h"
#include "platform/linux/bind.h"
#include "platform/linux/guardnode.h"
#include "platform/linux/mirror.h"
#include "platform/linux/placeholder.h"
#include "platform/linux/quarantine.h"
#include "platform/linux/receipt.h"

/*
 * An editor or git may remove a file just before it writes the new one, and "rm -r" empties a
 * directory before it removes it. A placeholder in between would make them fail.
 */
enum { HOLD_AFTER_MS = 100 };
enum { MAX_QUARANTINE_REPORTS = 16 }; /* for each path */

static void report_cover(struct repair *repair, const char *path) {
	if (repair->running && map_mark(&repair->tree.arena, &repair->reported, path))
		outbox_report(repair->outbox, SANDBOX_COVERED_AGAIN, path, 0);
}

/* The placeholder is a directory even for a file, since git checks a file out over no other. */
static void hold(struct repair *repair, struct guard_node *node) {
	struct hold hold;

	node->hold_at = 0;
	switch (absent_hold(repair->mounts, node->parent->fd, node->name, false, &hold)) {
	case HOLD_DONE:
		node->fd = hold.fd;
		node->held = true;
		node->held_as_file = hold.is_file;
		if (!hold.is_file)
			node_watch(repair, node);
		/* It may have been filled before the watch. */
		vec_push(&repair->tree.arena, &repair->to_visit, node);
		node_pin_way_to(repair, node);
		report_cover(repair, node->path);
		break;
	case HOLD_IMPOSSIBLE:
		node->quarantine = true;
		break;
	case HOLD_FAILED:
		if (errno != EEXIST && errno != EBUSY)
			node_fail(repair, node);
		break;
	case HOLD_NEEDLESS:
		break;
	}
}

static bool awaits_quarantine(const struct guard_node *node) {
	vec_each (child, &node->children)
		if (awaits_quarantine(*child))
			return true;
	return node->quarantine_later;
}

/* From now on, these are treated as if they had been absent at the start. */
static void begin_quarantine(struct guard_node *node) {
	vec_each (child, &node->children)
		begin_quarantine(*child);
	node->hold_at = 0;
	if (!node->quarantine_later)
		return;
	node->quarantine_later = false;
	node->quarantine = true;
	if (node->cover != NULL && node->cover->access == ACCESS_READONLY)
		node->cover = NULL; /* what is covered cannot be renamed */
}

static void hold_when_due(struct repair *repair, struct guard_node *node) {
	if (!(node->hold || awaits_quarantine(node)) || node->quarantine ||
	    !node_is_writable(repair, node->parent))
		return;

	uint64_t now = now_ms();
	node->hold_at = node->hold_at ?: now + HOLD_AFTER_MS;
	bool due = !repair->running || now >= node->hold_at;
	if (due && node->hold)
		hold(repair, node);
	else if (due)
		begin_quarantine(node);
	else if (repair->next_hold == 0 || node->hold_at < repair->next_hold)
		repair->next_hold = node->hold_at;
}

static void visit_children(struct repair *repair, const struct guard_node *node) {
	for (size_t i = 0; i < node->children.count; i++) /* a visit may add some */
		repair_visit(repair, node->children.items[i]);
}

static bool hides_any(const struct guard_node *node) {
	vec_each (child, &node->children)
		if (hides_any(*child))
			return true;
	return node->cover != NULL && node->cover->access != ACCESS_READONLY;
}

/* The host has put something into a placeholder, which makes it a directory like any other. */
static void release(struct repair *repair, struct guard_node *node, const struct statx *shown) {
	auto_close int cover = node_open(node, O_PATH);
	bool covered = cover >= 0 && mounts_made_up(repair->mounts, statx_device(shown));
	struct statx info;

	if (covered && node->cover != NULL) {
		/* Not recursive, since that would bring the placeholder's cover along. */
		struct mount_attr change = {.attr_set = MOUNT_READONLY};
		auto_close int tree = open_tree(
			node->fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);

		if (!hides_any(node) &&
		    mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof(change)) == 0)
			mount_attach(tree, cover);
		node_forget(repair, node);
	} else if (covered && statx_at(node->fd, "", &info)) {
		/* What must be covered inside it is covered before it shows. */
		flock(node->fd, LOCK_UN);
		node_identify(node, &info);
		node->held = false;
		node->entered = true;
		node_pin(repair, node);
		visit_children(repair, node);
		mount_detach(cover);
	} else {
		node_forget(repair, node);
	}
}

/* Returns whether the node's placeholder still stands. */
static bool check_placeholder(struct repair *repair, struct guard_node *node,
			      const struct statx *shown) {
	if (node->held_as_file) {
		if (!S_ISLNK(shown->stx_mode) ||
		    !mounts_made_up(repair->mounts, statx_device(shown)))
			node_forget(repair, node);
		return node->held;
	}
	if (repair->first_round)
		node_watch(repair, node);
	if (mounts_made_up(repair->mounts, statx_device(shown)) && is_placeholder_at(node->fd, "."))
		return true;
	release(repair, node, shown);
	return false;
}

static void follow_link(struct repair *repair, struct guard_node *node, int directory) {
	auto_arena struct arena arena = {0};
	const char *text = path_link_text_at(&arena, directory, node->name);
	struct guard_node *changed;
	struct stat info;

	if (text == NULL || (fstatat(directory, node->name, &info, 0) != 0 && errno == ELOOP))
		return;

	if (!guard_tree_follow(&repair->tree, node, text, &changed))
		node_fail(repair, node);
	else if (changed != NULL)
		vec_push(&repair->tree.arena, &repair->to_visit, changed);
}

/* Returns whether it has mounted something. */
static bool cover(struct repair *repair, struct guard_node *node, const struct statx *info) {
	if (mounts_made_up(repair->mounts, statx_device(info)) &&
	    (node->mirror == NULL || node->cover->access == ACCESS_READONLY))
		return false;

	auto_close int target = node_open(node, O_PATH);
	if (target >= 0 && node->cover->access == ACCESS_READONLY && on_read_only_mount(target))
		return false;
	if (target < 0 || !mounts_cover(repair->mounts, repair->layout, node->cover, target)) {
		node_fail(repair, node);
		return false;
	}
	node->mirror = NULL;
	node_pin_way_to(repair, node);
	report_cover(repair, node->cover->path);
	return true;
}

/* Opens what has the node's name. While we have it open, no other file can get its number. */
static void enter(struct repair *repair, struct guard_node *node, bool directory) {
	struct statx info;

	node->fd = directory ? node_open(node, O_RDONLY | O_DIRECTORY) : -1;
	bool listable = node->fd >= 0;
	if (!listable)
		node->fd = node_open(node, O_PATH);
	if (node->fd < 0 || !statx_at(node->fd, "", &info)) {
		node_fail(repair, node);
		fd_close(&node->fd);
		return;
	}
	node_identify(node, &info);
	node->entered = directory && S_ISDIR(info.stx_mode);
	if (listable && (node->mirror != NULL || !mounts_made_up(repair->mounts, node->device)))
		node_watch(repair, node);
	if (node->pin || S_ISLNK(info.stx_mode))
		node_pin(repair, node);
	if (node->entered && node->mirror != NULL)
		mirror_update(node->mirror);
	if (node->entered)
		visit_children(repair, node);
}

/* Something else has the node's name now, or nothing. Returns the node for that name. */
static struct guard_node *leave(struct repair *repair, struct guard_node *node) {
	struct statx old;

	if (node->granted && node->entered && statx_at(node->fd, "", &old) && old.stx_nlink > 0)
		return guard_tree_split(&repair->tree, node);
	node_forget(repair, node);
	return node;
}

/* What the user has saved stays, and is read-only from now on. That needs no report. */
static void keep_saved(struct repair *repair, struct guard_node *node) {
	if (node->cover != NULL)
		return;

	struct mount *read_only = arena_new(&repair->tree.arena, struct mount);
	*read_only = (struct mount){MOUNT_RULE, ACCESS_READONLY, node->path};
	node->cover = read_only;
	map_mark(&repair->tree.arena, &repair->reported, node->path);
}

static struct outbox *outbox_for(const struct repair *repair, const struct guard_node *node) {
	return node->reports < MAX_QUARANTINE_REPORTS ? repair->outbox : NULL;
}

void repair_quarantine(struct repair *repair, struct guard_node *node) {
	if (receipt_may_match(repair->layout, node->path))
		keep_saved(repair, node);
	else
		node->reports += quarantine_at(node->parent->fd, node->path, &node->spare_name,
					       outbox_for(repair, node));
}

static void quarantine_below(struct repair *repair, const struct guard_node *link) {
	vec_each (child, &link->children) {
		if ((*child)->quarantine)
			(*child)->reports +=
				quarantine_path((*child)->path, outbox_for(repair, *child));
		quarantine_below(repair, *child);
	}
}

/* The command can change the mode of a directory of the user's, even one that keeps us out. */
static bool is_closed_for_now(int directory) {
	struct statx info;

	return statx_at(directory, "", &info) && info.stx_uid == geteuid() &&
	       faccessat(directory, ".", X_OK, AT_EACCESS) != 0;
}

static void visit_absent(struct repair *repair, struct guard_node *node) {
	int code = errno;

	if (node->fd >= 0)
		node = leave(repair, node);
	if (code == ENOENT)
		hold_when_due(repair, node);
	else if (code == EACCES && is_closed_for_now(node->parent->fd))
		node_fail(repair, node);
}

/* What has the node's name is no placeholder of ours. */
static void visit_present(struct repair *repair, struct guard_node *node,
			  const struct statx *info) {
	bool link = S_ISLNK(info->stx_mode);

	node->hold_at = 0;
	if (node->fd >= 0 && !node_is_unchanged(node, info))
		node = leave(repair, node);
	if (node->cover != NULL && node->cover->stand_in != 0 &&
	    statx_device(info) == repair->mounts->scratch_device)
		return; /* the link is ours */
	if (node->hold && node->fd < 0 && (info->stx_mode & S_ISVTX) &&
	    is_placeholder_at(node->parent->fd, node->name) &&
	    node_is_writable(repair, node->parent))
		hold(repair, node); /* another sandbox has been quicker */
	if (node->held)
		return;
	if (node->cover != NULL && !link && cover(repair, node, info))
		node_forget(repair, node);

	/* In a quarantined place it is another run's placeholder, which the command may fill. */
	bool directory = S_ISDIR(info->stx_mode) && (node->children.count > 0 || node->quarantine);
	if (directory && !node->entered)
		node_forget(repair, node);
	if (node->fd < 0 && (directory || link || node->pin))
		enter(repair, node, directory);
	if (link)
		follow_link(repair, node, node->parent->fd);
	if (link && repair->running)
		quarantine_below(repair, node);
}

/* Looking at thousands of covers is left to a rescan, which the command's end can cut short. */
static bool can_wait(const struct repair *repair, const struct guard_node *node) {
	return repair->first_round && repair->tree.nodes.count >= MANY_NAMES &&
	       node->children.count == 0 && !node->hold && !node->pin;
}

void repair_visit(struct repair *repair, struct guard_node *node) {
	const struct guard_node *parent = node->parent;
	struct statx info;

	if (parent == NULL || node->moved || !parent->entered || can_wait(repair, node))
		return;
	if (node->quarantine && repair->running)
		repair_quarantine(repair, node);
	if (parent->mirror != NULL && node->cover != NULL)
		follow_link(repair, node, mirror_source(parent->mirror));
	if (node->held && statx_at(parent->fd, node->name, &info) &&
	    check_placeholder(repair, node, &info))
		return;
	if (statx_at(parent->fd, node->name, &info))
		visit_present(repair, node, &info);
	else
		visit_absent(repair, node);
}

static void visit_all_from(struct repair *repair, struct guard_node *node) {
	repair_visit(repair, node);
	for (size_t i = 0; node->entered && i < node->children.count; i++)
		visit_all_from(repair, node->children.items[i]);
}

bool repair_finish_round(struct repair *repair, struct error *err) {
	while (repair->to_visit.count > 0 && !repair->failed)
		visit_all_from(repair, repair->to_visit.items[--repair->to_visit.count]);
	if (repair->failed)
		*err = repair->failure;
	return !repair->failed;
}

void repair_on_change(void *context, void *owner, const char *name) {
	struct repair *repair = context;
	struct guard_node *directory = owner;

	if (directory->held || directory->quarantine)
		repair_visit(repair, directory);
	if (directory->mirror != NULL)
		mirror_update(directory->mirror);
	if (name == NULL) {
		visit_children(repair, directory);
	} else {
		struct guard_node *node = map_get(&directory->by_name, name);

		if (node != NULL)
			repair_visit(repair, node);
	}
}

void repair_follow_if_renamed(struct repair *repair, const char *path, int fd) {
	struct guard_node *node = guard_tree_find(&repair->tree, path);
	struct statx then;

	if (node == NULL || node->parent == NULL || node->children.count == 0 ||
	    !statx_at(fd, "", &then) ||
	    (node->entered && node->device == statx_device(&then) && node->inode == then.stx_ino))
		return;
	node_forget(repair, node);
	repair_visit(repair, guard_tree_split(&repair->tree, node));
	node_identify(node, &then);
	node->fd = path_open_exact(fd, ".", O_RDONLY);
	if (node->fd < 0) {
		node_fail(repair, node);
		return;
	}
	node->entered = true;
	node_watch(repair, node);
	visit_children(repair, node);
}

void repair_begin(struct repair *repair) {
	struct guard_node *root = repair->tree.nodes.items[0];
	struct statx info;

	root->fd = open("/", O_RDONLY | O_CLOEXEC);
	if (root->fd < 0 || !statx_at(root->fd, "", &info)) {
		node_fail(repair, root);
		return;
	}
	node_identify(root, &info);
	root->entered = true;
	node_watch(repair, root);
	visit_children(repair, root);
}

void repair_stop(struct repair *repair) {
	vec_each (each, &repair->tree.nodes) {
		if ((*each)->held)
			node_forget(repair, *each);
		else if ((*each)->fd >= 0) /* early, so that closing inotify has less to wait for */
			dirwatch_remove(&repair->dirwatch, node_watched_fd(*each));
	}
}
