/*
 * absent.c: keeping an absent path from being created, and what a command sees in its place.
 *
 * A file's placeholder is covered with a link to a name that cannot exist: reading finds nothing,
 * and writing a read-only file system. Only a directory can cover a directory.
 */
#include "platform/linux/absent.h"

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/bind.h"
#include "platform/linux/placeholder.h"

#define NOWHERE "/dev/cordon-absent"

static bool make_directory(int scratch, const char *name) {
	return mkdirat(scratch, name, 0755) == 0;
}

/* With a .gitignore of "*" in it, "git clean" and "git stash -u" leave a directory alone. */
static bool make_ignored(int scratch, const char *name) {
	auto_close int directory =
		make_directory(scratch, name) ? path_open_exact(scratch, name, O_PATH) : -1;
	auto_close int fd = openat(directory, ".gitignore", O_WRONLY | O_CREAT | O_CLOEXEC, 0444);

	return fd >= 0 && fd_write(fd, "*\n", 2);
}

bool absent_prepare(int scratch) {
	return symlinkat(NOWHERE, scratch, "absent") == 0 && make_ignored(scratch, "ignored");
}

/* An overlay lists its layer afresh, but remembers a name for as long as that is open. */
static bool unlist(int overlay, int layer, const char *name) {
	return openat(overlay, name, O_PATH | O_CLOEXEC) >= 0 && unlinkat(layer, name, 0) == 0 &&
	       faccessat(overlay, name, F_OK, 0) == 0;
}

/*
 * "git clean -x" and "git stash -a" remove ignored files too, and fail if they cannot. They spare
 * only a directory with a repository below it, and take an unreadable .git for one. So this cover
 * has such a file and a .gitignore, and lists neither: git finds both by name, and no copy gets
 * them.
 */
static void make_spared(struct mounts *mounts) {
	auto_arena struct arena arena = {0};
	int scratch = mounts->scratch;
	char names[2][FD_PATH_SIZE];
	struct stat info;

	if (!make_ignored(scratch, "spared"))
		return; /* tried before */
	auto_close int layer = path_open_exact(scratch, "spared", O_PATH);
	auto_close int empty = path_open_exact(scratch, "empty", O_PATH);
	if (!make_directory(layer, "cordon") || !make_directory(layer, "cordon/placeholder") ||
	    mknodat(layer, "cordon/placeholder/.git", S_IFREG, 0) != 0)
		return;

	const char *layers = arena_printf(&arena, "%s:%s", path_of_fd(names[0], layer),
					  path_of_fd(names[1], empty));
	auto_close int overlay = filesystem_create("overlay", MOUNT_READONLY,
						   (const char *[]){"lowerdir", layers, NULL});
	if (overlay >= 0 && unlist(overlay, layer, ".gitignore") &&
	    unlist(overlay, layer, "cordon/placeholder/.git") && fstat(overlay, &info) == 0 &&
	    mount_attach(overlay, layer)) {
		mounts->spared = take_fd(&overlay);
		mounts->spared_device = info.st_dev;
	}
}

static bool cover(struct mounts *mounts, const struct placeholder *placeholder) {
	if (placeholder->socket >= 0)
		return mounts_bind_stock(mounts, "absent", placeholder->socket);
	if (mounts->spared < 0 && mounts->host >= 0) /* later, init can make no file system */
		make_spared(mounts);
	if (mounts->spared >= 0)
		return mount_bind(mounts->spared, "", placeholder->lock, MOUNT_READONLY);
	return mounts_bind_stock(mounts, "ignored", placeholder->lock);
}

enum hold_result absent_hold(struct mounts *mounts, int parent, const char *name, bool as_file,
			     struct hold *hold) {
	struct placeholder placeholder;
	struct stat info;

	if (fstat(parent, &info) != 0)
		return HOLD_FAILED;
	bool held = placeholder_hold(parent, name, as_file, mounts->host >= 0, &placeholder) &&
		    cover(mounts, &placeholder);
	if (held)
		*hold = (struct hold){take_fd(&placeholder.lock), placeholder.socket >= 0};
	fd_close(&placeholder.lock);
	fd_close(&placeholder.socket);
	if (held)
		return HOLD_DONE;
	/* Where we may not create it the command may not either, unless it can change that. */
	if (errno == EROFS || (errno == EACCES && info.st_uid != geteuid()))
		return HOLD_NEEDLESS;
	if (errno == ENOTSUP || errno == EACCES || errno == EPERM || errno == ENOSPC ||
	    errno == EDQUOT)
		return HOLD_IMPOSSIBLE;
	return HOLD_FAILED;
}

bool absent_hold_mount(struct mounts *mounts, const struct mount *mount, struct hold *hold) {
	auto_arena struct arena arena = {0};
	auto_close int parent = path_open_exact(mounts->root, path_parent(&arena, mount->path),
						O_PATH | O_DIRECTORY);
	enum hold_result result = HOLD_IMPOSSIBLE;

	if (parent < 0 && errno != ENOENT && errno != ENOTDIR) /* or another run's placeholder */
		return false;
	if (parent >= 0 && !is_placeholder_at(parent, "."))
		result = absent_hold(mounts, parent, path_name(mount->path), mount->is_file, hold);
	mounts->left_unheld |= result == HOLD_IMPOSSIBLE;
	return result != HOLD_FAILED;
}

bool absent_cover(struct mounts *mounts, const char *path) {
	auto_close int target = path_open_exact(mounts->root, path, O_PATH | O_NOFOLLOW);
	struct stat info;

	return target >= 0 && fstat(target, &info) == 0 &&
	       cover(mounts, &(struct placeholder){.lock = target,
						   .socket = S_ISDIR(info.st_mode) ? -1 : target});
}
