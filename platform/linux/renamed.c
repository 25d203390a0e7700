/*
 * renamed.c: hiding what the host renames beneath an overlay.
 *
 * Elsewhere a cover goes along with the host's file. In an overlay it stays on the old name, and no
 * event tells of the new one. So we hold each hidden file open, watch the host's own directories on
 * the way to it, and ask the kernel what it is called now.
 */
#include "platform/linux/renamed.h"

#include <string.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/map.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/bind.h"

enum { MAX_HELD = 256, MAX_WATCHED = 256 }; /* each takes a descriptor */

struct held_file {
	int fd;
	struct stat info;
	const char *covered; /* its last name that has a cover */
};

struct renamed {
	struct arena arena;
	int host;
	strings hidden;
	VEC(struct held_file) held;
	struct map watched; /* by device and inode */
};

static bool is_held(const struct renamed *renamed, const struct stat *info) {
	vec_each (file, &renamed->held)
		if (same_file(&file->info, info))
			return true;
	return false;
}

/* The host may have created or replaced any of them. */
static void hold_hidden(struct renamed *renamed) {
	vec_each (path, &renamed->hidden) {
		auto_close int fd = path_open_exact(renamed->host, *path, O_PATH);
		struct stat info;

		if (fd >= 0 && fstat(fd, &info) == 0 && !is_held(renamed, &info) &&
		    renamed->held.count < MAX_HELD)
			vec_push(&renamed->arena, &renamed->held,
				 (struct held_file){take_fd(&fd), info, *path});
	}
}

static void drop_deleted(struct renamed *renamed) {
	size_t kept = 0;
	struct stat now;

	vec_each (file, &renamed->held) {
		if (fstat(file->fd, &now) == 0 && now.st_nlink > 0)
			renamed->held.items[kept++] = *file;
		else
			fd_close(&file->fd);
	}
	renamed->held.count = kept;
}

static void add_if_hidden(struct renamed *renamed, const struct mount *mount) {
	if ((mount->access == ACCESS_HIDDEN || mount->access == ACCESS_MASKED) && !mount->vacant &&
	    renamed->hidden.count < MAX_HELD)
		vec_push(&renamed->arena, &renamed->hidden, mount->path);
}

static bool is_overlay(const struct mount *mount) {
	return mount->access == ACCESS_STAGED || mount->access == ACCESS_LAYERED;
}

bool renamed_open(struct mounts *mounts, const struct layout *layout) {
	struct renamed found = {0};

	vec_each (mount, &layout->mounts)
		if (is_overlay(&layout->mounts.items[mount->parent]))
			add_if_hidden(&found, mount);
	vec_each (overlay, &layout->mounts) {
		if (!is_overlay(overlay))
			continue;
		vec_each (mount, &layout->followed)
			if (path_within(mount->path, overlay->path))
				add_if_hidden(&found, mount);
	}
	if (found.hidden.count == 0)
		return true;
	/* A copy of the mounts, since the host's own fall apart once we have left them. */
	found.host = mount_clone(mounts->host, "", MOUNT_READONLY);
	hold_hidden(&found);
	mounts->renamed = memcpy(xcalloc(1, sizeof(found)), &found, sizeof(found));
	return found.host >= 0;
}

static const char *name_now(struct arena *arena, const struct held_file *file) {
	return path_of_open_file(arena, file->fd) ?: file->covered;
}

static void watch(struct renamed *renamed, struct dirwatch *dirwatch, const char *directory) {
	auto_arena struct arena arena = {0};
	auto_close int fd = directory_open(renamed->host, directory);
	struct stat info;

	if (fd >= 0 && fstat(fd, &info) == 0 && renamed->watched.count < MAX_WATCHED &&
	    map_mark(&renamed->arena, &renamed->watched,
		     arena_printf(&arena, "%jx:%jx", (uintmax_t)info.st_dev,
				  (uintmax_t)info.st_ino)))
		dirwatch_add(dirwatch, take_fd(&fd), renamed);
}

/* Returns whether any watch is new, so that an earlier change may have left no event. */
static bool watch_all(struct renamed *renamed, struct dirwatch *dirwatch) {
	auto_arena struct arena arena = {0};
	strings paths = strings_copy(&arena, &renamed->hidden);
	size_t before = renamed->watched.count;
	struct map seen = {0};

	vec_each (file, &renamed->held)
		vec_push(&arena, &paths, name_now(&arena, file));
	vec_each (path, &paths)
		while (**path == '/' && map_mark(&arena, &seen, *path = path_parent(&arena, *path)))
			watch(renamed, dirwatch, *path);
	return renamed->watched.count > before;
}

static bool cover(const struct mounts *mounts, struct held_file *file, struct outbox *outbox,
		  struct error *err) {
	auto_arena struct arena arena = {0};
	const char *path = name_now(&arena, file);
	auto_close int target =
		text_equal(path, file->covered) ? -1 : path_open_exact(AT_FDCWD, path, O_PATH);
	struct stat shown;

	/* What the sandbox does not show needs no cover, for now. */
	if (target < 0 || fstat(target, &shown) != 0 || mounts_made_up(mounts, shown.st_dev))
		return true;
	if (!mounts_bind_stock(mounts, S_ISDIR(shown.st_mode) ? "empty" : "unreadable", target))
		return errno == ENOENT || mounts_explain(err, path);
	file->covered = arena_strdup(&mounts->renamed->arena, path);
	outbox_report(outbox, SANDBOX_RENAMED, path, 0);
	return true;
}

bool renamed_cover(const struct mounts *mounts, struct dirwatch *dirwatch, struct outbox *outbox,
		   struct error *err) {
	struct renamed *renamed = mounts->renamed;

	drop_deleted(renamed);
	do
		hold_hidden(renamed);
	while (watch_all(renamed, dirwatch));
	vec_each (file, &renamed->held)
		if (!cover(mounts, file, outbox, err))
			return false;
	return true;
}
