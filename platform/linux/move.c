/* move.c: moving trees, also to another file system. */
#include "platform/move.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/overlayfs.h"
#include "platform/tree.h"

#ifndef SYS_listxattrat
#define SYS_listxattrat 465
#define SYS_removexattrat 466
#endif

enum { COPY_CHUNK = 16 << 20, MAX_ATTRIBUTE = 65536 };

/* One name in a directory that is open. */
struct name_at {
	int directory;
	const char *name;
};

struct linked_file {
	nlink_t links;
	strings paths;
};

#define each_attribute(name, list, size)                                                           \
	for (const char *name = list; (size) > 0 && name < (list) + (size);                        \
	     name += strlen(name) + 1)

/* Returns the size of the list of their names, which the caller frees; or -1. */
static ssize_t list_attributes(const char *path, char **list) {
	ssize_t size = llistxattr(path, NULL, 0);

	return size > 0 ? llistxattr(path, *list = xcalloc(1, (size_t)size), (size_t)size) : size;
}

static const char *path_at(struct arena *arena, struct name_at at) {
	char self[FD_PATH_SIZE];

	return path_join(arena, path_of_fd(self, at.directory), at.name);
}

/* As far as the other file system takes them. */
static void copy_attributes(struct name_at from, struct name_at to) {
	auto_arena struct arena arena = {0};
	auto_free char *list = NULL;
	const char *source = path_at(&arena, from);
	ssize_t size = list_attributes(source, &list);

	each_attribute(name, list, size) {
		char *value = arena_alloc(&arena, MAX_ATTRIBUTE);
		ssize_t length = lgetxattr(source, name, value, MAX_ATTRIBUTE);

		if (length >= 0)
			lsetxattr(path_at(&arena, to), name, value, (size_t)length, 0);
	}
}

static bool copy_range(struct mover *mover, int from, int to, off_t at, off_t end) {
	if (lseek(to, at, SEEK_SET) < 0)
		return false;
	while (at < end) {
		ssize_t sent = sendfile(to, from, &at,
					end - at < COPY_CHUNK ? (size_t)(end - at) : COPY_CHUNK);

		if (sent <= 0)
			return sent == 0;
		mover->tick(mover->context);
	}
	return true;
}

/* Holes stay holes, so that a file which took no space cannot fill the disk. */
static bool copy_bytes(struct mover *mover, int from, int to, const struct stat *info) {
	if (!file_size_allowed((size_t)info->st_size))
		return false;
	if (info->st_blocks * 512 >= info->st_size)
		return copy_range(mover, from, to, 0, info->st_size);
	for (off_t at = 0, end; (at = lseek(from, at, SEEK_DATA)) >= 0; at = end)
		if ((end = lseek(from, at, SEEK_HOLE)) < 0 || !copy_range(mover, from, to, at, end))
			return false;
	return errno == ENXIO && ftruncate(to, info->st_size) == 0;
}

static bool copy_file(struct mover *mover, struct name_at from, struct name_at to,
		      const struct stat *info) {
	auto_close int in = tree_open_at(from.directory, from.name);
	auto_close int out = in >= 0 ? openat(to.directory, to.name,
					      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
				     : -1;

	return out >= 0 && copy_bytes(mover, in, out, info) && close(take_fd(&out)) == 0;
}

static bool copy_link(struct name_at from, struct name_at to) {
	auto_arena struct arena arena = {0};
	const char *text = path_link_text_at(&arena, from.directory, from.name);

	return text != NULL && symlinkat(text, to.directory, to.name) == 0;
}

static bool copy(struct mover *mover, struct name_at from, struct name_at to);

static bool copy_directory(struct mover *mover, struct name_at from, struct name_at to) {
	auto_arena struct arena arena = {0};
	auto_leave struct tree_directory source =
		tree_descend(from.directory, from.name, TREE_READ);
	strings names = {0};

	if (!tree_list(&arena, &source, &names) || mkdirat(to.directory, to.name, S_IRWXU) != 0)
		return false;

	auto_leave struct tree_directory target = tree_descend(to.directory, to.name, TREE_WRITE);
	vec_each (name, &names)
		if (!copy(mover, (struct name_at){source.fd, *name},
			  (struct name_at){target.fd, *name}))
			return false;
	return true;
}

static bool copy_content(struct mover *mover, struct name_at from, struct name_at to,
			 const struct stat *info) {
	switch (info->st_mode & S_IFMT) {
	case S_IFREG:
		return copy_file(mover, from, to, info);
	case S_IFDIR:
		return copy_directory(mover, from, to);
	case S_IFLNK:
		return copy_link(from, to);
	case S_IFIFO:
	case S_IFSOCK:
		return mknodat(to.directory, to.name, (info->st_mode & S_IFMT) | 0600, 0) == 0;
	default:
		errno = EPERM;
		return false;
	}
}

static bool copy(struct mover *mover, struct name_at from, struct name_at to) {
	struct stat info;

	if (fstatat(from.directory, from.name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !copy_content(mover, from, to, &info))
		return false;
	copy_attributes(from, to);
	/* A set-id bit must not come to stand for another owner. */
	if (fchownat(to.directory, to.name, info.st_uid, info.st_gid, AT_SYMLINK_NOFOLLOW) != 0)
		info.st_mode &= (mode_t) ~(S_ISUID | S_ISGID);
	return (S_ISLNK(info.st_mode) || tree_set_mode_at(to.directory, to.name, info.st_mode)) &&
	       file_set_times(to.directory, to.name, &info);
}

static bool rename_once(struct name_at from, struct name_at to, bool replace) {
	if (renameat2(from.directory, from.name, to.directory, to.name,
		      replace ? 0 : RENAME_NOREPLACE) == 0)
		return true;
	if (errno != EINVAL) /* NFS knows no flags */
		return false;
	if (faccessat(to.directory, to.name, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
		return renameat(from.directory, from.name, to.directory, to.name) == 0;
	errno = EEXIST;
	return false;
}

/* A directory that changes its parent must be writable itself. */
static bool rename_at(struct name_at from, struct name_at to, bool replace) {
	if (rename_once(from, to, replace))
		return true;
	if (errno != EACCES)
		return false;

	auto_leave struct tree_directory moved = tree_enter(from.directory, from.name, TREE_WRITE);
	errno = EACCES;
	return moved.mode != 0 && rename_once(from, to, replace);
}

static bool copy_into_place(struct mover *mover, struct name_at from, struct name_at to,
			    bool replace) {
	struct name_at draft = {to.directory, mover->draft};

	if (copy(mover, from, draft) &&
	    (!mover->syncs || tree_sync_at(draft.directory, draft.name)) &&
	    rename_once(draft, to, replace))
		return true;
	int saved = errno;
	tree_remove_at(draft.directory, draft.name);
	errno = saved;
	return false;
}

static bool drop(struct mover *mover, struct name_at at) {
	if (unlinkat(at.directory, at.name, 0) == 0)
		return true;
	return errno == EISDIR &&
	       rename_once(at, (struct name_at){at.directory, mover->draft}, false) &&
	       tree_remove_at(at.directory, mover->draft);
}

static struct tree_directory enter_parent(struct mover *mover, const char *path) {
	return tree_cache_enter_parent(&mover->parents, path, TREE_WRITE);
}

bool tree_drop(struct mover *mover, const char *path) {
	auto_leave struct tree_directory parent = enter_parent(mover, path);

	return parent.fd >= 0 && drop(mover, (struct name_at){parent.fd, path_name(path)});
}

bool tree_move(struct mover *mover, const char *from, const char *to, enum move_kind kind) {
	auto_leave struct tree_directory source = tree_cache_enter_parent(
		&mover->parents, from, kind == MOVE_DUPLICATE ? TREE_READ : TREE_WRITE);
	auto_leave struct tree_directory target = enter_parent(mover, to);
	struct name_at old = {source.fd, path_name(from)};
	struct name_at new = {target.fd, path_name(to)};
	bool replace = kind == MOVE_REPLACE;

	if (source.fd < 0 || target.fd < 0)
		return false;
	if (kind == MOVE_DUPLICATE)
		return linkat(old.directory, old.name, new.directory, new.name, 0) == 0 ||
		       copy_into_place(mover, old, new, false);
	return rename_at(old, new, replace) ||
	       (errno == EXDEV && copy_into_place(mover, old, new, replace) && drop(mover, old));
}

/*
 * Most files have no attribute, or only the overlay's mark of a copy. Since Linux 6.13 those two
 * cases need no long path. Returns whether none is left.
 */
static bool drop_origin(struct name_at at) {
	char list[sizeof(OVERLAY_ORIGIN)];
	long size = syscall(SYS_listxattrat, at.directory, at.name, AT_SYMLINK_NOFOLLOW, list,
			    sizeof(list));

	return size == 0 ||
	       (size == sizeof(list) && text_equal(list, OVERLAY_ORIGIN) &&
		syscall(SYS_removexattrat, at.directory, at.name, AT_SYMLINK_NOFOLLOW, list) == 0);
}

static bool drop_marks(struct name_at at, mode_t mode) {
	auto_arena struct arena arena = {0};
	auto_free char *list = NULL;
	const char *path = path_at(&arena, at);
	ssize_t size = list_attributes(path, &list);
	bool dropped = size >= 0 || errno == ENOTSUP;
	bool closed = size > 0 && !(mode & S_IWUSR);

	if (closed)
		tree_set_mode_at(at.directory, at.name, mode | S_IWUSR);
	each_attribute(name, list, size) {
		if (text_starts(name, "user.overlay.") || text_equal(name, "security.capability"))
			dropped = dropped && lremovexattr(path, name) == 0;
	}
	return (!closed || tree_set_mode_at(at.directory, at.name, mode)) && dropped;
}

static void note_links(struct mover *mover, const char *path, const struct stat *info) {
	const char *key = arena_printf(&mover->arena, "%jx:%jx", (uintmax_t)info->st_dev,
				       (uintmax_t)info->st_ino);
	struct linked_file *file = map_get(&mover->inodes, key);

	if (file == NULL) {
		file = arena_new(&mover->arena, struct linked_file);
		file->links = info->st_nlink;
		map_put(&mover->arena, &mover->inodes, key, file);
		vec_push(&mover->arena, &mover->linked, file);
	}
	vec_push(&mover->arena, &file->paths, arena_strdup(&mover->arena, path));
}

static bool disarm(struct name_at at, mode_t old, enum arrival arrival) {
	bool keeps_group = S_ISDIR(old) && arrival == ARRIVAL_SHARED_GROUP;
	mode_t mode = old & (mode_t) ~(keeps_group ? S_ISUID : S_ISUID | S_ISGID);

	if (S_ISCHR(mode) || S_ISBLK(mode) || S_ISSOCK(mode))
		return unlinkat(at.directory, at.name, 0) == 0;
	return (mode == old || tree_set_mode_at(at.directory, at.name, mode)) &&
	       (S_ISLNK(mode) || drop_origin(at) || drop_marks(at, mode));
}

static bool prepare(struct mover *mover, int parent, const char *path, enum arrival arrival) {
	struct name_at at = {parent, path_name(path)};
	struct stat info;

	mover->tick(mover->context);
	if (fstatat(parent, at.name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
	    (arrival != ARRIVAL_IN_STAGE && !disarm(at, info.st_mode, arrival)))
		return false;
	if (info.st_nlink > 1 && (S_ISREG(info.st_mode) || S_ISFIFO(info.st_mode)))
		note_links(mover, path, &info);
	if (!S_ISDIR(info.st_mode))
		return true;

	auto_arena struct arena arena = {0};
	auto_leave struct tree_directory directory = tree_descend(parent, at.name, TREE_WRITE);
	strings names = {0};
	if (!tree_list(&arena, &directory, &names))
		return false;
	vec_each (name, &names)
		if (!prepare(mover, directory.fd, path_join(&arena, path, *name), arrival))
			return false;
	return true;
}

bool tree_prepare(struct mover *mover, const char *path, enum arrival arrival) {
	auto_leave struct tree_directory parent = enter_parent(mover, path);

	return parent.fd >= 0 && prepare(mover, parent.fd, path, arrival);
}

static bool replace_with_copy(struct mover *mover, const char *path) {
	auto_leave struct tree_directory parent = enter_parent(mover, path);
	struct name_at at = {parent.fd, path_name(path)};

	return parent.fd >= 0 && copy_into_place(mover, at, at, true);
}

bool tree_part_links(struct mover *mover) {
	vec_each (file, &mover->linked)
		vec_each (path, &(*file)->paths)
			if ((*file)->paths.count < (*file)->links &&
			    !replace_with_copy(mover, *path))
				return false;
	return true;
}
