/*
 * guard.c: keeping paths protected while the host changes them.
 *
 * When the host removes or replaces a name, the kernel drops the mounts on it in every sandbox. So
 * each directory on the way to a protected name is watched. This file decides when to look;
 * repair.c looks.
 */
#include "platform/linux/guard.h"

#include <sys/resource.h>

#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/guardnode.h"
#include "platform/linux/placeholder.h"
#include "platform/linux/quarantine.h"
#include "platform/linux/receipt.h"
#include "platform/linux/renamed.h"
#include "platform/linux/repair.h"

/* Short enough for the window, and long enough that the briefest commands never pay for watches. */
enum { BEGIN_AFTER_MS = 2 };
/*
 * A change on another machine, or in a directory that we may not list, brings no event. But the
 * mount table says when a mount has gone, and then we go through all nodes, a few at a time.
 */
enum { RESCAN_AFTER_MS = 100, RESCAN_AT_ONCE = 128 };

enum { MAX_PLACES = 64, SPARE_DESCRIPTORS = 256 };

/* A directory that the command may work in, which the host could rename before we begin. */
struct place {
	const char *path;
	int fd;
};

struct guard {
	struct repair repair;
	const char *working_directory;
	int mount_table;
	struct place places[MAX_PLACES];
	size_t place_count;
	bool begun;
	bool renamed_is_due; /* a directory beneath an overlay may have changed */
	uint64_t begin_at;
	uint64_t next_rescan; /* 0: none is due */
	size_t rescanned;
};

static void note_place(struct guard *guard, const char *path) {
	int fd = path_open_exact(AT_FDCWD, path, O_PATH | O_DIRECTORY);

	if (fd >= 0)
		guard->places[guard->place_count++] = (struct place){path, fd};
}

/* Returns false if there are too many. */
static bool note_places(struct guard *guard) {
	bool working = false;

	vec_each (mount, &guard->repair.layout->mounts) {
		if (mount->access != ACCESS_WRITABLE)
			continue;
		if (guard->place_count + 1 == MAX_PLACES)
			return false;
		note_place(guard, mount->path);
		working |= text_equal(mount->path, guard->working_directory);
	}
	if (!working)
		note_place(guard, guard->working_directory);
	return true;
}

/* Each directory that we watch takes one. To run out is better before the command starts. */
static bool has_descriptors_to_spare(const struct layout *layout) {
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       limit.rlim_cur >= SPARE_DESCRIPTORS + layout->pins.count;
}

static void begin(struct guard *guard) {
	struct repair *repair = &guard->repair;

	guard->begun = true;
	guard->renamed_is_due = repair->mounts->renamed != NULL;
	guard_tree_build(&repair->tree, repair->layout, repair->mounts, guard->working_directory);
	repair->first_round = true;
	repair_begin(repair);
	while (guard->place_count > 0) { /* the deepest first */
		struct place *place = &guard->places[--guard->place_count];

		repair_follow_if_renamed(repair, place->path, place->fd);
		fd_close(&place->fd);
	}
	repair->first_round = false;
	if (repair->tree.nodes.count >= MANY_NAMES)
		guard->next_rescan = now_ms();
}

static void on_change(void *context, void *owner, const char *name) {
	struct guard *guard = context;

	if (owner == guard->repair.mounts->renamed)
		guard->renamed_is_due = true;
	else
		repair_on_change(&guard->repair, owner, name);
}

static bool finish_round(struct guard *guard, struct error *err) {
	struct repair *repair = &guard->repair;
	bool intact = repair_finish_round(repair, err) &&
		      (!guard->renamed_is_due ||
		       renamed_cover(repair->mounts, &repair->dirwatch, repair->outbox, err));

	guard->renamed_is_due = false;
	if (guard->next_rescan == 0 && (guard->repair.wants_rescan || guard->repair.blind)) {
		guard->next_rescan = now_ms() + RESCAN_AFTER_MS;
		guard->repair.wants_rescan = false;
	}
	return intact;
}

struct guard *guard_create(struct mounts *mounts, const struct layout *layout,
			   const char *working_directory, struct outbox *outbox,
			   struct error *err) {
	struct guard *guard = xcalloc(1, sizeof(*guard));

	*guard = (struct guard){{mounts, layout, outbox}, working_directory};
	if (!dirwatch_open(&guard->repair.dirwatch)) {
		error_set(err, errno, "cannot watch the protected paths");
		free(guard);
		return NULL;
	}
	guard->mount_table = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
	if (mounts->left_unheld || !has_descriptors_to_spare(layout) || !note_places(guard))
		begin(guard);
	if (!finish_round(guard, err)) {
		guard_stop(guard);
		return NULL;
	}
	guard->repair.running = true;
	return guard;
}

uint64_t guard_poll_on(struct guard *guard, struct pollfd fds[GUARD_FDS]) {
	dirwatch_poll_on(&guard->repair.dirwatch, fds);
	fds[DIRWATCH_FDS] = (struct pollfd){.fd = guard->mount_table, .events = POLLPRI};
	guard->begin_at = guard->begin_at ?: now_ms() + BEGIN_AFTER_MS;
	return guard->begun ? sooner(guard->repair.next_hold, guard->next_rescan) : guard->begin_at;
}

static void hold_what_is_due(struct repair *repair) {
	repair->next_hold = 0;
	for (size_t i = 0; i < repair->tree.nodes.count; i++) /* a visit may add some */
		if (repair->tree.nodes.items[i]->hold_at != 0)
			repair_visit(repair, repair->tree.nodes.items[i]);
}

static void rescan_some(struct guard *guard, uint64_t now) {
	struct repair *repair = &guard->repair;
	/* Closing inotify takes milliseconds, which only a longer run can spare. */
	bool has_lasted = now >= guard->begin_at + RESCAN_AFTER_MS;

	for (int i = 0; i < RESCAN_AT_ONCE && guard->rescanned < repair->tree.nodes.count; i++) {
		struct guard_node *node = repair->tree.nodes.items[guard->rescanned++];

		repair_visit(repair, node);
		if (node_is_crowded(node) && has_lasted)
			dirwatch_want_names(&repair->dirwatch, node->fd);
		else if (node_is_crowded(node))
			repair->wants_rescan = true;
	}
	if (guard->rescanned == repair->tree.nodes.count)
		guard->next_rescan = guard->rescanned = 0;
}

bool guard_serve(struct guard *guard, const struct pollfd fds[GUARD_FDS], struct error *err) {
	struct repair *repair = &guard->repair;

	if (!guard->begun)
		begin(guard);
	dirwatch_read(&repair->dirwatch, on_change, guard);
	repair->wants_rescan |= fds[DIRWATCH_FDS].revents != 0;

	uint64_t now = now_ms();
	if (repair->next_hold != 0 && now >= repair->next_hold)
		hold_what_is_due(repair);
	if (guard->next_rescan != 0 && now >= guard->next_rescan)
		rescan_some(guard, now);
	return finish_round(guard, err);
}

void guard_stop(struct guard *guard) {
	if (guard == NULL)
		return;
	repair_stop(&guard->repair);
	fd_close(&guard->mount_table); /* it keeps the mount namespace alive */
}

/* By descriptor, which finds a directory wherever the host has moved it. */
static void clean_up_below(struct repair *repair, const struct guard_node *directory) {
	vec_each (each, &directory->children) {
		struct guard_node *node = *each;

		clean_up_below(repair, node);
		if (node->moved || !directory->entered)
			continue;
		if (node->quarantine)
			repair_quarantine(repair, node);
		if (node->hold)
			placeholder_sweep_at(directory->fd, node->name);
	}
}

void guard_clean_up(struct guard *guard, const struct layout *layout, struct outbox *outbox) {
	if (guard != NULL && guard->begun) {
		clean_up_below(&guard->repair, guard->repair.tree.nodes.items[0]);
	} else {
		vec_each (mount, &layout->mounts)
			if (mount->hold)
				placeholder_sweep(mount->path);
		vec_each (pin, &layout->pins)
			placeholder_sweep(pin->path);
	}
	vec_each (path, &layout->quarantine)
		if (!receipt_matches(layout, *path))
			quarantine_path(*path, outbox);
}
