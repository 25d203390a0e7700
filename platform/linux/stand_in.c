/*
 * stand_in.c: showing a private copy in place of a read-only file.
 *
 * A program that saves by renaming cannot replace a mount point. But git follows a link first, and
 * locks and renames beside what that leads to. So the cover is a link, which can no more be removed
 * than any other mount. Should the host take the link's directory away, it leads to nothing that
 * the host reads.
 */
#include "platform/linux/stand_in.h"

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/bind.h"

#define COPIES "stand-ins"

static const char *link_name(struct arena *arena, const struct layout *layout,
			     const struct mount *mount) {
	return arena_printf(arena, "link%td", mount - layout->mounts.items);
}

/* Unless another file of the same directory has done so. */
static bool attach_slot(const struct mounts *mounts, const char *slot, const char *place) {
	mkdirat(mounts->scratch, COPIES, 0700);
	if (mkdirat(mounts->scratch, slot, 0755) != 0)
		return errno == EEXIST;

	auto_close int target = path_open_exact(mounts->root, place, O_PATH | O_DIRECTORY);
	if (mount_bind(mounts->scratch, slot, target, MOUNT_WRITABLE))
		return true;
	unlinkat(mounts->scratch, slot, AT_REMOVEDIR);
	return false;
}

/* Git keeps the mode as it saves, so a plain write still fails, and is not lost unseen. */
static bool write_copy(int scratch, const char *name, const struct mount *mount) {
	auto_close int fd = openat(scratch, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

	return fd >= 0 && fd_write(fd, mount->content, mount->content_size);
}

bool stand_in_show(const struct mounts *mounts, const struct layout *layout,
		   const struct mount *mount) {
	auto_arena struct arena arena = {0};
	const char *name = path_name(mount->path);
	const char *slot = arena_printf(&arena, COPIES "/%u", mount->stand_in);
	const char *copy = path_join(&arena, slot, name);
	auto_close int target = path_open_exact(mounts->root, mount->path, O_PATH);

	if (target >= 0 &&
	    attach_slot(mounts, slot,
			path_join(&arena, path_parent(&arena, mount->path), STAND_IN_DIRECTORY)) &&
	    write_copy(mounts->scratch, copy, mount) &&
	    symlinkat(path_join(&arena, STAND_IN_DIRECTORY, name), mounts->scratch,
		      link_name(&arena, layout, mount)) == 0 &&
	    stand_in_cover(mounts, layout, mount, target))
		return true;
	unlinkat(mounts->scratch, link_name(&arena, layout, mount), 0);
	unlinkat(mounts->scratch, copy, 0); /* half of one would read as a command's edit */
	return false;
}

bool stand_in_cover(const struct mounts *mounts, const struct layout *layout,
		    const struct mount *mount, int target) {
	auto_arena struct arena arena = {0};

	return mounts_bind_stock(mounts, link_name(&arena, layout, mount), target);
}

int stand_ins_open(const struct mounts *mounts) {
	return openat(mounts->scratch, COPIES, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}
