/*
 * guard.c: keeping paths protected while the host changes them.
 *
 * When the host removes or replaces a name, the kernel drops the mounts on it in every sandbox. So
 * we watch each directory on the way to a protected name. An event says only where to look: what to
 * do follows from what is there now, so that events may be merged, repeated or forged.
 */
#include "platform/linux/guard.h"

#include <limits.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/guardtree.h"
#include "platform/linux/mirror.h"
#include "platform/linux/placeholder.h"
#include "platform/linux/quarantine.h"
#include "platform/linux/receipt.h"

/*
 * An editor or git may remove a file just before it writes the new one, and "rm -r" empties a
 * directory before it removes it. A placeholder in between would make them fail.
 */
enum { HOLD_AFTER_MS = 100 };
/*
 * A change on another machine, or in a directory that we may not list, brings no event. But the
 * mount table says when a mount has gone, and then we go through all nodes, a few at a time.
 */
enum { RESCAN_AFTER_MS = 100, RESCAN_AT_ONCE = 128 };
enum { MANY_CHILDREN = 512 };	      /* from here on, a look at all of them takes a millisecond */
enum { MAX_QUARANTINE_REPORTS = 16 }; /* for each path */

struct guard {
	struct mounts *mounts;
	struct outbox *outbox;
	const struct layout *layout;
	struct guard_tree tree;
	struct dirwatch dirwatch;
	int mount_table;
	struct map reported;
	VEC(struct guard_node *) to_visit; /* where links have put new covers */
	uint64_t next_hold, next_rescan;   /* 0: none is due */
	size_t rescanned;
	bool rescan_again;
	bool blind; /* some directory cannot be watched, so rescans never end */
	bool started, failed;
	struct error failure;
};

static void visit(struct guard *guard, struct guard_node *node);

/* What has vanished meanwhile needs nothing now, and has left an event. */
static void fail(struct guard *guard, const struct guard_node *node) {
	if (errno == ENOENT || guard->failed)
		return;
	guard->failed = true;
	mounts_explain(&guard->failure, node->path);
}

static void report_cover(struct guard *guard, const char *path) {
	if (guard->started && map_mark(&guard->tree.arena, &guard->reported, path))
		outbox_report(guard->outbox, SANDBOX_COVERED_AGAIN, path, 0);
}

static bool look(int directory, const char *name, struct statx *info) {
	return statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
		     STATX_TYPE | STATX_MODE | STATX_INO | STATX_NLINK | STATX_UID | STATX_MNT_ID,
		     info) == 0;
}

static dev_t device_of(const struct statx *info) {
	return makedev(info->stx_dev_major, info->stx_dev_minor);
}

static int open_node(const struct guard_node *node, int flags) {
	return path_open_exact(node->parent->fd, node->name, flags | O_NOFOLLOW);
}

static bool is_read_only(int fd) {
	struct statvfs mount;

	return fstatvfs(fd, &mount) == 0 && (mount.f_flag & ST_RDONLY);
}

/* Whether the command can change the host's names in a directory that we have entered. */
static bool is_writable(const struct guard *guard, const struct guard_node *directory) {
	return directory->device != guard->mounts->scratch_device && !is_read_only(directory->fd);
}

static int watched_fd(const struct guard_node *node) {
	return node->mirror != NULL ? mirror_source(node->mirror) : node->fd;
}

static bool is_crowded(const struct guard_node *node) {
	return node->entered && node->children.count >= MANY_CHILDREN && node->mirror == NULL;
}

/* A crowded directory gets its better watch from a rescan, which a short run does not live to see.
 */
static void watch(struct guard *guard, struct guard_node *node) {
	guard->blind |= !dirwatch_add(&guard->dirwatch, watched_fd(node), node);
	if (guard->next_rescan == 0 && (guard->blind || is_crowded(node)))
		guard->next_rescan = now_ms() + RESCAN_AFTER_MS;
}

/* Lets go of what the node had open, and of all below it. */
static void forget(struct guard *guard, struct guard_node *node) {
	if (node->fd < 0)
		return;
	vec_each (child, &node->children)
		if (!(*child)->moved)
			forget(guard, *child);
	dirwatch_remove(&guard->dirwatch, watched_fd(node));
	fd_close(&node->fd);
	node->mirror = NULL;
	node->entered = node->held = node->pinned = node->granted = false;
}

/* Moving a directory would take the covers below it along, and free their names. */
static void pin(struct guard *guard, struct guard_node *node) {
	struct statx info;

	node->pin = true;
	if (node->pinned || node->moved || node->parent == NULL)
		return;
	node->pinned = true;
	if (node->mount_id != node->parent->mount_id || !is_writable(guard, node->parent) ||
	    (!guard->started && node->inode == node->pinned_at_start))
		return;
	if (!mounts_pin(guard->mounts, node->fd, node->name) && look(node->fd, "", &info) &&
	    info.stx_nlink > 0)
		fail(guard, node);
}

static void pin_way_to(struct guard *guard, const struct guard_node *node) {
	for (struct guard_node *above = node->parent; above != NULL && !node->moved;
	     node = above, above = above->parent)
		pin(guard, above);
}

static void hold(struct guard *guard, struct guard_node *node) {
	node->hold_at = 0;
	switch (mounts_hold(guard->mounts, node->parent->fd, node->name, &node->fd)) {
	case HOLD_DONE:
		node->held = true;
		watch(guard, node);
		pin_way_to(guard, node);
		report_cover(guard, node->path);
		break;
	case HOLD_IMPOSSIBLE:
		node->quarantine = true;
		break;
	case HOLD_FAILED:
		if (errno != EEXIST && errno != EBUSY)
			fail(guard, node);
		break;
	case HOLD_NEEDLESS:
		break;
	}
}

static void hold_when_due(struct guard *guard, struct guard_node *node) {
	if (!node->hold || node->quarantine || !is_writable(guard, node->parent))
		return;

	uint64_t now = now_ms();
	node->hold_at = node->hold_at ?: now + HOLD_AFTER_MS;
	if (!guard->started || now >= node->hold_at)
		hold(guard, node);
	else if (guard->next_hold == 0 || node->hold_at < guard->next_hold)
		guard->next_hold = node->hold_at;
}

static void visit_children(struct guard *guard, const struct guard_node *node) {
	for (size_t i = 0; i < node->children.count; i++) /* a visit may add some */
		visit(guard, node->children.items[i]);
}

static void identify(struct guard_node *node, const struct statx *info) {
	node->device = device_of(info);
	node->inode = info->stx_ino;
	node->mount_id = info->stx_mnt_id;
}

static bool is_unchanged(const struct guard_node *node, const struct statx *info) {
	return node->device == device_of(info) && node->inode == info->stx_ino &&
	       node->mount_id == info->stx_mnt_id;
}

/* The host has put something into a placeholder, which makes it a directory like any other. */
static void release(struct guard *guard, struct guard_node *node, const struct statx *shown) {
	auto_close int cover = open_node(node, O_PATH);
	bool covered = cover >= 0 && device_of(shown) == guard->mounts->scratch_device;
	struct statx info;

	if (covered && node->cover != NULL) {
		/* Not recursive, since that would bring the placeholder's cover along. */
		struct mount_attr change = {.attr_set = MOUNT_READONLY};
		auto_close int tree = open_tree(
			node->fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);

		if (node->cover->access == ACCESS_READONLY && node->children.count == 0 &&
		    mount_setattr(tree, "", AT_EMPTY_PATH, &change, sizeof(change)) == 0)
			mounts_attach(tree, cover);
		forget(guard, node);
	} else if (covered && look(node->fd, "", &info)) {
		/* What must be covered inside it is covered before it shows. */
		flock(node->fd, LOCK_UN);
		identify(node, &info);
		node->held = false;
		node->entered = true;
		pin(guard, node);
		visit_children(guard, node);
		mounts_detach(cover);
	} else {
		forget(guard, node);
	}
}

/* Returns whether the node's placeholder still stands. */
static bool check_placeholder(struct guard *guard, struct guard_node *node,
			      const struct statx *shown) {
	if (device_of(shown) == guard->mounts->scratch_device && is_placeholder_at(node->fd, ".")) {
		if (!guard->started)
			watch(guard, node);
		return true;
	}
	release(guard, node, shown);
	return false;
}

static void follow_link(struct guard *guard, struct guard_node *node, int directory) {
	char text[PATH_MAX];
	ssize_t length = readlinkat(directory, node->name, text, sizeof(text) - 1);
	struct guard_node *changed;
	struct stat info;

	if (length <= 0 || (fstatat(directory, node->name, &info, 0) != 0 && errno == ELOOP))
		return;
	text[length] = '\0';
	if (!guard_tree_follow(&guard->tree, node, text, &changed))
		fail(guard, node);
	else if (changed != NULL)
		vec_push(&guard->tree.arena, &guard->to_visit, changed);
}

/* Returns whether it has mounted something. */
static bool cover(struct guard *guard, struct guard_node *node, const struct statx *info) {
	if (device_of(info) == guard->mounts->scratch_device &&
	    (node->mirror == NULL || node->cover->access == ACCESS_READONLY))
		return false;

	auto_close int target = open_node(node, O_PATH);
	if (target >= 0 && node->cover->access == ACCESS_READONLY && is_read_only(target))
		return false;
	if (target < 0 || !mounts_cover(guard->mounts, node->cover, target)) {
		fail(guard, node);
		return false;
	}
	node->mirror = NULL;
	pin_way_to(guard, node);
	report_cover(guard, node->cover->path);
	return true;
}

/* Opens what has the node's name. While we have it open, no other file can get its number. */
static void enter(struct guard *guard, struct guard_node *node, bool directory) {
	struct statx info;

	node->fd = directory ? open_node(node, O_RDONLY | O_DIRECTORY) : -1;
	bool listable = node->fd >= 0;
	if (!listable)
		node->fd = open_node(node, O_PATH);
	if (node->fd < 0 || !look(node->fd, "", &info)) {
		fail(guard, node);
		fd_close(&node->fd);
		return;
	}
	identify(node, &info);
	node->entered = directory && S_ISDIR(info.stx_mode);
	if (listable && (node->mirror != NULL || node->device != guard->mounts->scratch_device))
		watch(guard, node);
	if (node->pin || S_ISLNK(info.stx_mode))
		pin(guard, node);
	if (node->entered && node->mirror != NULL)
		mirror_update(node->mirror);
	if (node->entered)
		visit_children(guard, node);
}

/* Something else has the node's name now, or nothing. Returns the node for that name. */
static struct guard_node *leave(struct guard *guard, struct guard_node *node) {
	struct statx old;

	if (node->granted && node->entered && look(node->fd, "", &old) && old.stx_nlink > 0)
		return guard_tree_split(&guard->tree, node);
	forget(guard, node);
	return node;
}

/* What the user has saved stays, and is read-only from now on. That is no news to them. */
static void keep_saved(struct guard *guard, struct guard_node *node) {
	if (node->cover != NULL)
		return;

	struct mount *read_only = arena_new(&guard->tree.arena, struct mount);
	*read_only = (struct mount){MOUNT_RULE, ACCESS_READONLY, node->path};
	node->cover = read_only;
	map_mark(&guard->tree.arena, &guard->reported, node->path);
}

static void quarantine(struct guard *guard, struct guard_node *node) {
	if (receipt_matches(guard->layout, node->path)) {
		keep_saved(guard, node);
		return;
	}
	node->reports +=
		quarantine_at(node->parent->fd, node->path, &node->spare_name,
			      node->reports < MAX_QUARANTINE_REPORTS ? guard->outbox : NULL);
}

static void quarantine_below(struct guard *guard, const struct guard_node *link) {
	vec_each (child, &link->children) {
		if ((*child)->quarantine && (*child)->reports++ < MAX_QUARANTINE_REPORTS)
			quarantine_path((*child)->path, guard->outbox);
		quarantine_below(guard, *child);
	}
}

static void visit_absent(struct guard *guard, struct guard_node *node) {
	struct statx directory;
	int code = errno;

	if (node->fd >= 0)
		node = leave(guard, node);
	errno = code;
	if (code == ENOENT)
		hold_when_due(guard, node);
	/* The command can open a directory of the user's that even we cannot look into. */
	else if (code == EACCES && guard->started && look(node->parent->fd, "", &directory) &&
		 directory.stx_uid == geteuid())
		fail(guard, node);
}

/* Brings one name into line, and all below it if it is a new directory. */
static void visit(struct guard *guard, struct guard_node *node) {
	struct statx info;

	if (node->parent == NULL || node->moved || !node->parent->entered)
		return;

	int parent = node->parent->fd;
	if (node->quarantine && guard->started)
		quarantine(guard, node);
	if (node->parent->mirror != NULL && node->cover != NULL)
		follow_link(guard, node, mirror_source(node->parent->mirror));

	bool found = look(parent, node->name, &info);
	if (found && node->held) {
		if (check_placeholder(guard, node, &info))
			return;
		found = look(parent, node->name, &info);
	}
	if (!found) {
		visit_absent(guard, node);
		return;
	}
	node->hold_at = 0;
	if (node->fd >= 0 && !is_unchanged(node, &info))
		node = leave(guard, node);
	if (node->hold && node->fd < 0 && (info.stx_mode & S_ISVTX) &&
	    is_placeholder_at(parent, node->name) && is_writable(guard, node->parent))
		hold(guard, node); /* another sandbox has been quicker */
	if (node->held)
		return;
	if (node->cover != NULL && !S_ISLNK(info.stx_mode) && cover(guard, node, &info))
		forget(guard, node);

	/* A placeholder in a quarantined place is watched, since the command may fill it. */
	bool directory = S_ISDIR(info.stx_mode) && (node->children.count > 0 || node->quarantine);
	if (directory && !node->entered)
		forget(guard, node);
	if (node->fd < 0 && (directory || node->pin || S_ISLNK(info.stx_mode)))
		enter(guard, node, directory);
	if (S_ISLNK(info.stx_mode)) {
		follow_link(guard, node, parent);
		if (guard->started)
			quarantine_below(guard, node);
	}
}

static void visit_all_from(struct guard *guard, struct guard_node *node) {
	visit(guard, node);
	for (size_t i = 0; node->entered && i < node->children.count; i++)
		visit_all_from(guard, node->children.items[i]);
}

static bool finish_round(struct guard *guard, struct error *err) {
	while (guard->to_visit.count > 0 && !guard->failed)
		visit_all_from(guard, guard->to_visit.items[--guard->to_visit.count]);
	if (guard->failed)
		*err = guard->failure;
	return !guard->failed;
}

static void on_change(void *context, void *owner, const char *name) {
	struct guard *guard = context;
	struct guard_node *directory = owner;

	if (directory->held || directory->quarantine)
		visit(guard, directory);
	if (directory->mirror != NULL)
		mirror_update(directory->mirror);
	if (name == NULL) {
		visit_children(guard, directory);
	} else {
		struct guard_node *node = map_get(&directory->by_name, name);

		if (node != NULL)
			visit(guard, node);
	}
}

struct guard *guard_start(struct mounts *mounts, const struct layout *layout,
			  const char *working_directory, struct outbox *outbox, struct error *err) {
	struct guard *guard = xcalloc(1, sizeof(*guard));
	struct statx info;

	*guard = (struct guard){mounts, outbox, layout};
	guard_tree_build(&guard->tree, layout, mounts, working_directory);

	struct guard_node *root = guard->tree.nodes.items[0];
	root->fd = open("/", O_RDONLY | O_CLOEXEC);
	guard->mount_table = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
	if (root->fd >= 0 && look(root->fd, "", &info) && dirwatch_open(&guard->dirwatch)) {
		identify(root, &info);
		root->entered = true;
		watch(guard, root);
		visit_children(guard, root);
	} else {
		fail(guard, root);
	}
	if (!finish_round(guard, err)) {
		guard_stop(guard);
		return NULL;
	}
	/* The mounts that we have just made are no reason for a rescan. */
	poll(&(struct pollfd){.fd = guard->mount_table, .events = POLLPRI}, 1, 0);
	guard->started = true;
	return guard;
}

uint64_t guard_poll_on(const struct guard *guard, struct pollfd fds[GUARD_FDS]) {
	dirwatch_poll_on(&guard->dirwatch, fds);
	fds[DIRWATCH_FDS] = (struct pollfd){.fd = guard->mount_table, .events = POLLPRI};
	return sooner(guard->next_hold, guard->next_rescan);
}

static void hold_what_is_due(struct guard *guard) {
	guard->next_hold = 0;
	for (size_t i = 0; i < guard->tree.nodes.count; i++)
		if (guard->tree.nodes.items[i]->hold_at != 0)
			visit(guard, guard->tree.nodes.items[i]);
}

static void rescan_some(struct guard *guard) {
	for (int i = 0; i < RESCAN_AT_ONCE && guard->rescanned < guard->tree.nodes.count; i++) {
		struct guard_node *node = guard->tree.nodes.items[guard->rescanned++];

		visit(guard, node);
		if (is_crowded(node))
			dirwatch_want_names(&guard->dirwatch, node->fd);
	}
	if (guard->rescanned < guard->tree.nodes.count)
		return;
	guard->next_rescan = guard->rescan_again || guard->blind ? now_ms() + RESCAN_AFTER_MS : 0;
	guard->rescanned = 0;
	guard->rescan_again = false;
}

bool guard_serve(struct guard *guard, const struct pollfd fds[GUARD_FDS], struct error *err) {
	dirwatch_read(&guard->dirwatch, on_change, guard);

	uint64_t now = now_ms();
	if (fds[DIRWATCH_FDS].revents != 0) {
		guard->rescan_again |= guard->rescanned > 0;
		guard->next_rescan = guard->next_rescan ?: now + RESCAN_AFTER_MS;
	}
	if (guard->next_hold != 0 && now >= guard->next_hold)
		hold_what_is_due(guard);
	if (guard->next_rescan != 0 && now >= guard->next_rescan)
		rescan_some(guard);
	return finish_round(guard, err);
}

void guard_stop(struct guard *guard) {
	if (guard == NULL)
		return;
	vec_each (each, &guard->tree.nodes) {
		if ((*each)->held)
			forget(guard, *each);
		else if ((*each)->fd >= 0) /* early, so that closing inotify has less to wait for */
			dirwatch_remove(&guard->dirwatch, watched_fd(*each));
	}
	fd_close(&guard->mount_table); /* it keeps the mount namespace alive */
}

/* By descriptor, which finds a directory wherever the host has moved it. */
static void clean_up_below(struct guard *guard, const struct guard_node *directory) {
	vec_each (each, &directory->children) {
		struct guard_node *node = *each;

		if (node->entered)
			clean_up_below(guard, node);
		if (node->moved || !directory->entered)
			continue;
		if (node->quarantine)
			quarantine(guard, node);
		if (node->hold)
			placeholder_sweep_at(directory->fd, node->name);
	}
}

void guard_clean_up(struct guard *guard, const struct layout *layout, struct outbox *outbox) {
	if (guard != NULL)
		clean_up_below(guard, guard->tree.nodes.items[0]);
	vec_each (path, &layout->quarantine)
		if (!receipt_matches(layout, *path))
			quarantine_path(*path, outbox);
	if (guard != NULL)
		return;
	vec_each (mount, &layout->mounts)
		if (mount->hold)
			placeholder_sweep(mount->path);
	vec_each (pin, &layout->pins)
		placeholder_sweep(pin->path);
}
