/* backdrop.c: what lies between a staged tree's changes and the host's files. */
#include "platform/linux/backdrop.h"

#include <dirent.h>
#include <string.h>
#include <sys/sendfile.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/tree.h"

enum { MAX_COPY = 8 << 20, MAX_COPIED = 64 << 20 };
enum { SMALL_ENTRIES = 48, SMALL_BYTES = 512 << 10 }; /* copied as fast as an overlay is made */

mode_t backdrop_mode(const char *path, const struct stat *host) {
	mode_t mode = host->st_mode & ALLPERMS;

	if (host->st_uid == geteuid())
		return mode;
	mode &= ~(mode_t)S_IRWXU;
	for (int right = X_OK; right <= R_OK; right <<= 1)
		if (faccessat(AT_FDCWD, path, right, AT_EACCESS) == 0)
			mode |= (mode_t)right << 6;
	return mode;
}

/* An overlay shows a directory with the mode and time that it has here, so those are the host's. */
static int open_directory(const struct backdrop *backdrop, const char *path) {
	auto_arena struct arena arena = {0};
	int fd = directory_open(backdrop->root, path);
	struct stat host;

	if (fd >= 0 || errno != ENOENT)
		return fd;

	auto_close int parent = open_directory(backdrop, path_parent(&arena, path));
	struct stat above;
	if (parent < 0 || fstat(parent, &above) != 0 || mkdirat(parent, path_name(path), 0755) != 0)
		return -1;
	file_set_times(parent, ".", &above);
	if (lstat(path, &host) == 0 && S_ISDIR(host.st_mode)) {
		tree_set_mode_at(parent, path_name(path), backdrop_mode(path, &host));
		file_set_times(parent, path_name(path), &host);
	}
	return directory_open(parent, path_name(path));
}

static bool add_node(const struct backdrop *backdrop, const char *path, mode_t mode) {
	auto_arena struct arena arena = {0};
	auto_close int parent = open_directory(backdrop, path_parent(&arena, path));
	struct stat above;

	if (parent < 0 || fstat(parent, &above) != 0 ||
	    mknodat(parent, path_name(path), mode, 0) != 0)
		return false;
	file_set_times(parent, ".", &above);
	return true;
}

static bool add_directory(const struct backdrop *backdrop, const char *path) {
	auto_close int fd = open_directory(backdrop, path);

	return fd >= 0;
}

static bool copy_file(int parent, const char *name, const char *file) {
	auto_close int from = path_open_exact(AT_FDCWD, file, O_RDONLY | O_NONBLOCK);
	struct stat info;

	if (from < 0 || fstat(from, &info) != 0 || !file_size_allowed((size_t)info.st_size))
		return false;

	auto_close int to = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				   backdrop_mode(file, &info) & ACCESSPERMS);
	return to >= 0 && sendfile(to, from, NULL, (size_t)info.st_size) == info.st_size &&
	       file_set_times(parent, name, &info);
}

static bool make_room(struct backdrop *backdrop, off_t size) {
	if (size > MAX_COPY || backdrop->copied + size > MAX_COPIED) {
		errno = EFBIG;
		return false;
	}
	backdrop->copied += size;
	return true;
}

bool backdrop_add(struct backdrop *backdrop, const char *path, bool content) {
	auto_arena struct arena arena = {0};
	auto_close int parent = open_directory(backdrop, path_parent(&arena, path));
	const char *name = path_name(path);
	struct stat host;
	struct stat above;

	if (parent < 0 || fstat(parent, &above) != 0 || lstat(path, &host) != 0)
		return false;
	if (S_ISDIR(host.st_mode))
		return add_directory(backdrop, path);
	if (faccessat(parent, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
		errno = EEXIST;
		return false;
	}

	bool added;
	if (S_ISREG(host.st_mode) && content)
		added = make_room(backdrop, host.st_size) && copy_file(parent, name, path);
	else if (S_ISLNK(host.st_mode))
		added = symlinkat(path_link_text(&arena, path) ?: "", parent, name) == 0 &&
			file_set_times(parent, name, &host);
	else
		added = mknodat(parent, name, S_ISREG(host.st_mode) ? S_IFREG : S_IFSOCK, 0) == 0;
	return added && file_set_times(parent, ".", &above);
}

struct small_tree {
	struct arena arena;
	strings paths;
	off_t bytes;
};

/* False as soon as the tree turns out too large, or holds something that cannot be copied. */
static bool gather(struct small_tree *tree, const char *path) {
	struct stat info;

	if (tree->paths.count == SMALL_ENTRIES || lstat(path, &info) != 0)
		return false;
	vec_push(&tree->arena, &tree->paths, path);
	if (S_ISREG(info.st_mode))
		return (tree->bytes += info.st_size) <= SMALL_BYTES &&
		       faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;
	if (!S_ISDIR(info.st_mode))
		return S_ISLNK(info.st_mode);

	DIR *listing = opendir(path);
	bool small = listing != NULL;
	for (struct dirent *entry; small && (entry = readdir(listing)) != NULL;)
		small = path_is_dots(entry->d_name) ||
			gather(tree, path_join(&tree->arena, path, entry->d_name));
	if (listing != NULL)
		closedir(listing);
	return small;
}

bool backdrop_add_if_small(struct backdrop *backdrop, const char *directory) {
	auto_close int known = path_open_exact(backdrop->root, directory, O_PATH);
	struct small_tree tree = {0};
	bool copied = known < 0 && gather(&tree, directory) &&
		      backdrop->copied + tree.bytes <= MAX_COPIED / 2;

	vec_each (path, &tree.paths)
		copied = copied && backdrop_add(backdrop, *path, true);
	if (!copied && known < 0) {
		auto_close int parent =
			directory_open(backdrop->root, path_parent(&tree.arena, directory));

		tree_remove_at(parent, path_name(directory));
	}
	arena_free(&tree.arena);
	return copied;
}

/* The host's file is then not even under its cover, and the host cannot take the cover away. */
static bool add_target(const struct backdrop *backdrop, const struct mount *mount) {
	mode_t type = file_type(mount->path);

	if (mount->vacant && mount->is_file)
		return add_node(backdrop, mount->path, S_IFSOCK); /* which git does not list */
	if (S_ISDIR(type) || mount->vacant)
		return add_directory(backdrop, mount->path);
	return (type == 0 && mount->access != ACCESS_MASKED) ||
	       add_node(backdrop, mount->path, S_IFREG);
}

/* No event tells an overlay that the host has created a hidden path, so it is whited out now. */
static bool add_whiteout(const struct backdrop *backdrop, const char *path, const char *root) {
	auto_arena struct arena arena = {0};
	struct resolved real = path_resolve(&arena, path);

	if (real.error != ENOENT || !path_within(real.stop, root))
		return true;
	/* Where one of the missing directories is made up, the next name down will do. */
	for (size_t length = strlen(real.stop);;
	     length += 1 + strcspn(real.path + length + 1, "/")) {
		if (add_node(backdrop, arena_strndup(&arena, real.path, length), S_IFCHR) ||
		    errno == ENOTDIR)
			return true;
		if (errno != EEXIST || real.path[length] == '\0')
			return errno == EEXIST;
	}
}

static bool add_substitute(const struct backdrop *backdrop, const struct substitute *substitute) {
	auto_arena struct arena arena = {0};
	auto_close int parent = open_directory(backdrop, path_parent(&arena, substitute->path));

	return parent >= 0 && copy_file(parent, path_name(substitute->path), substitute->file);
}

bool backdrop_prepare(struct backdrop *backdrop, const struct layout *layout, size_t index) {
	const char *root = layout->mounts.items[index].path;

	vec_each (mount, &layout->mounts)
		if (mount->parent == index && !add_target(backdrop, mount) && errno != EEXIST)
			return false;
	/* The kernel copies no directory up whose owner or group it cannot name in here. */
	vec_each (path, &layout->stage.foreign)
		if (path_within(*path, root) && !add_directory(backdrop, *path))
			return false;
	vec_each (substitute, &layout->stage.substitutes)
		if (path_within(substitute->path, root) && !add_substitute(backdrop, substitute) &&
		    errno != EEXIST)
			return false;
	vec_each (mount, &layout->followed)
		if (mount->access == ACCESS_HIDDEN && !add_whiteout(backdrop, mount->path, root))
			return false;
	return true;
}
