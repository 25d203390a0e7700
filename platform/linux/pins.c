/*
 * pins.c: keeping the directories on the way to a covered path from being renamed.
 *
 * A mount point cannot be renamed or removed, whichever mount of the namespace it is seen through.
 * So pins go into a second, covered bind of the tree, where they are no obstacle to "git mv".
 */
#include "platform/linux/pins.h"

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/bind.h"

static bool cover_with_nothing(const struct mounts *mounts, int target) {
	return mounts_bind_stock(mounts, S_ISDIR(fd_type(target)) ? "empty" : "unreadable", target);
}

bool pins_create(const struct mounts *mounts, const struct layout *layout, struct error *err) {
	auto_arena struct arena arena = {0};

	vec_each (pin, &layout->pins) {
		const char *root = layout->mounts.items[pin->root].path;
		const char *twin = arena_printf(&arena, "twin%zu", pin->root);
		struct stat info;

		if (layout->mounts.items[pin->root].access == ACCESS_STAGED)
			continue; /* its overlay does not exist yet */
		if (mkdirat(mounts->scratch, twin, 0700) == 0) {
			auto_close int source = path_open_exact(
				pin->root == 0 ? mounts->root : mounts->host, root, O_PATH);
			auto_close int place = path_open_exact(mounts->scratch, twin, O_PATH);

			if (source < 0 || !mount_bind(source, "", place, MOUNT_READONLY))
				return error_set(err, errno, "cannot pin directories in %s", root);
		}
		const char *name = path_join(&arena, twin, path_below(pin->path, root));
		auto_close int target = path_open_exact(mounts->scratch, name, O_PATH | O_NOFOLLOW);
		if (target < 0 && (errno == ENOENT || errno == ENOTDIR ||
				   mounts_out_of_reach(mounts->root, pin->path)))
			continue;
		if (target >= 0 && fstat(target, &info) == 0 && cover_with_nothing(mounts, target))
			mounts->pinned[pin - layout->pins.items] = info.st_ino;
		else if (errno != ENOENT) /* as when another run has just removed its placeholder */
			return error_set(err, errno, "cannot pin %s", pin->path);
	}
	return true;
}

/* The first pins cover the way through their bind, so a later one gets a bind of its own. */
bool pins_add(struct mounts *mounts, int target, const char *label) {
	auto_arena struct arena arena = {0};
	const char *directory = arena_printf(&arena, "pin%zu", mounts->later_pins++);
	const char *name = path_join(&arena, directory, label);
	auto_close int twin =
		open_tree(target, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH);

	if (twin < 0 && errno == EINVAL) /* it holds a mount of the host's, which must stay on it */
		twin = mount_clone(target, "", MOUNT_READONLY);
	if (twin < 0 || mkdirat(mounts->scratch, directory, 0700) != 0 ||
	    (S_ISDIR(fd_type(target)) ? mkdirat(mounts->scratch, name, 0700)
				      : mknodat(mounts->scratch, name, S_IFREG, 0)) != 0)
		return false;
	auto_close int place = path_open_exact(mounts->scratch, name, O_PATH);
	return mount_attach(twin, place) && cover_with_nothing(mounts, twin);
}
