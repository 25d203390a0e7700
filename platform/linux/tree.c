/* tree.c: working on files whose names, links and modes a command chose. */
#include "platform/tree.h"

#include <dirent.h>
#include <errno.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/random.h"

enum { MAX_REMOVAL_DEPTH = 64 };

/* fchmod() takes no O_PATH descriptor. */
static bool set_mode(int fd, mode_t mode) {
	char self[FD_PATH_SIZE];

	return chmod(path_of_fd(self, fd), mode & ALLPERMS) == 0;
}

/* Returns the mode to put back, or 0. */
static mode_t open_up(int fd, mode_t needed) {
	struct stat info;

	if (fstat(fd, &info) != 0 || (info.st_mode & needed) == needed || info.st_uid != geteuid())
		return 0;
	return set_mode(fd, info.st_mode | needed) ? info.st_mode : 0;
}

static struct tree_directory enter(int parent, const char *name, enum tree_access access,
				   uint64_t resolve) {
	struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
			       .resolve = RESOLVE_NO_SYMLINKS | resolve};
	int fd = (int)syscall(SYS_openat2, parent, name, &how, sizeof(how));

	return (struct tree_directory){fd, fd >= 0 ? open_up(fd, access) : 0};
}

struct tree_directory tree_enter(int parent, const char *name, enum tree_access access) {
	return enter(parent, name, access, 0);
}

struct tree_directory tree_descend(int parent, const char *name, enum tree_access access) {
	return enter(parent, name, access, RESOLVE_NO_XDEV);
}

struct tree_directory tree_enter_path(const char *path, enum tree_access access) {
	struct tree_directory directory = tree_enter(AT_FDCWD, path, access);

	if (directory.fd >= 0 || errno != EACCES || path[1] == '\0')
		return directory;
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_READ);
	return parent.fd >= 0 ? tree_enter(parent.fd, path_name(path), access) : NO_DIRECTORY;
}

struct tree_directory tree_enter_parent(const char *path, enum tree_access access) {
	auto_arena struct arena arena = {0};

	return tree_enter_path(path_parent(&arena, path), access);
}

void tree_leave(struct tree_directory *directory) {
	int saved = errno;

	if (directory->mode != 0)
		set_mode(directory->fd, directory->mode);
	if (!directory->is_borrowed)
		fd_close(&directory->fd);
	*directory = NO_DIRECTORY;
	errno = saved;
}

static void vacate(struct tree_cache_slot *slot) {
	if (slot->path != NULL)
		close(slot->fd);
	free(slot->path);
	slot->path = NULL;
}

static bool holds_parent(const struct tree_cache_slot *slot, const char *path, size_t length) {
	return slot->path != NULL && strncmp(slot->path, path, length) == 0 &&
	       slot->path[length] == '\0';
}

/* Only a directory whose mode is in nobody's way is kept. */
struct tree_directory tree_cache_enter_parent(struct tree_cache *cache, const char *path,
					      enum tree_access access) {
	size_t length = (size_t)(path_name(path) - path);
	size_t at = 0;

	while (at + 1 < COUNT(cache->slots) && !holds_parent(&cache->slots[at], path, length))
		at++;

	struct tree_cache_slot slot = cache->slots[at];
	if (!holds_parent(&slot, path, length)) {
		struct tree_directory parent = tree_enter_parent(path, access);
		struct stat info;

		cache->has_opened_up |= parent.mode != 0;
		if (parent.fd < 0 || cache->has_opened_up || fstat(parent.fd, &info) != 0 ||
		    (info.st_mode & S_IRWXU) != S_IRWXU)
			return parent;
		vacate(&slot);
		slot = (struct tree_cache_slot){must(strndup(path, length)), parent.fd};
	}
	memmove(cache->slots + 1, cache->slots, at * sizeof(slot));
	cache->slots[0] = slot;
	return (struct tree_directory){slot.fd, .is_borrowed = true};
}

void tree_cache_clear(struct tree_cache *cache) {
	int saved = errno;

	for (size_t i = 0; i < COUNT(cache->slots); i++)
		vacate(&cache->slots[i]);
	cache->has_opened_up = false;
	errno = saved;
}

bool tree_list(struct arena *arena, const struct tree_directory *directory, strings *names) {
	auto_close int fd = openat(directory->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	union {
		struct dirent64 first;
		char bytes[8192];
	} batch;
	ssize_t size = -1;

	while (fd >= 0 && (size = getdents64(fd, &batch, sizeof(batch))) > 0)
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (void *)(batch.bytes + at);

			if (!path_is_dots(entry->d_name))
				vec_push(arena, names, arena_strdup(arena, entry->d_name));
			at += entry->d_reclen;
		}
	strings_sort(names);
	return size == 0;
}

bool tree_stat_at(int parent, const char *name, struct stat *info) {
	if (parent >= 0 && fstatat(parent, name, info, AT_SYMLINK_NOFOLLOW) == 0)
		return true;
	*info = (struct stat){0};
	return parent < 0 || errno == ENOENT;
}

bool tree_means_absent(int code) {
	return code == ENOENT || code == ENOTDIR || code == ELOOP;
}

static bool stat_in(int parent, const char *path, struct stat *info) {
	bool known = parent >= 0 || tree_means_absent(errno);

	return tree_stat_at(parent, path_name(path), info) && known;
}

bool tree_stat(const char *path, struct stat *info) {
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_READ);

	return stat_in(parent.fd, path, info);
}

bool tree_cache_stat(struct tree_cache *cache, const char *path, struct stat *info) {
	auto_leave struct tree_directory parent = tree_cache_enter_parent(cache, path, TREE_READ);

	return stat_in(parent.fd, path, info);
}

mode_t tree_mode(const char *path) {
	struct stat info;

	tree_stat(path, &info);
	return info.st_mode;
}

bool tree_exists(const char *path) {
	return tree_mode(path) != 0;
}

int tree_open_at(int parent, const char *name) {
	auto_close int place = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char self[FD_PATH_SIZE];
	struct stat info;

	if (place < 0 || fstat(place, &info) != 0)
		return -1;
	errno = EINVAL;
	if (!S_ISREG(info.st_mode))
		return -1;

	int fd = open(path_of_fd(self, place), O_RDONLY | O_CLOEXEC);
	mode_t mode = fd < 0 && errno == EACCES ? open_up(place, S_IRUSR) : 0;
	if (mode != 0) {
		fd = open(self, O_RDONLY | O_CLOEXEC);
		set_mode(place, mode);
	}
	return fd;
}

bool tree_set_mode_at(int parent, const char *name, mode_t mode) {
	auto_close int fd = path_open_exact(parent, name, O_PATH);

	return fd >= 0 && set_mode(fd, mode);
}

/* EINVAL says that the file system has nothing to sync. */
bool tree_sync_at(int parent, const char *name) {
	auto_close int file = tree_open_at(parent, name);

	if (file >= 0)
		return fsync(file) == 0 || errno == EINVAL;

	auto_close int above = openat(parent, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return above >= 0 && syncfs(above) == 0;
}

bool tree_make_directory(const char *path, mode_t mode) {
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_WRITE);

	return parent.fd >= 0 && mkdirat(parent.fd, path_name(path), mode & ACCESSPERMS) == 0 &&
	       tree_set_mode_at(parent.fd, path_name(path), mode);
}

bool tree_make_parents(const char *path) {
	auto_arena struct arena arena = {0};
	const char *parent = path_parent(&arena, path);

	return parent[1] == '\0' || tree_exists(parent) ||
	       (tree_make_parents(parent) && tree_make_directory(parent, 0755));
}

/*
 * A tree may be deeper than we have descriptors, so what lies too deep is lifted into its top
 * directory, which is then emptied again.
 */
static bool remove_below(int parent, const char *name, int top, unsigned depth) {
	if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
		return true;
	if (errno != EISDIR)
		return false;

	auto_leave struct tree_directory directory = tree_descend(parent, name, TREE_WRITE);
	if (directory.fd < 0)
		return false;
	if (depth == MAX_REMOVAL_DEPTH) {
		char lifted[32];
		unsigned long number;

		random_bytes(&number, sizeof(number));
		snprintf(lifted, sizeof(lifted), "%lx", number);
		return renameat(parent, name, top, lifted) == 0;
	}
	while (unlinkat(parent, name, AT_REMOVEDIR) != 0) {
		auto_arena struct arena arena = {0};
		strings names = {0};

		if (errno != ENOTEMPTY || !tree_list(&arena, &directory, &names) ||
		    names.count == 0)
			return false;
		vec_each (child, &names)
			if (!remove_below(directory.fd, *child, depth == 0 ? directory.fd : top,
					  depth + 1))
				return false;
	}
	return true;
}

bool tree_remove_at(int parent, const char *name) {
	return remove_below(parent, name, -1, 0);
}

bool tree_remove(const char *path) {
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_WRITE);

	return parent.fd >= 0 ? tree_remove_at(parent.fd, path_name(path))
			      : tree_means_absent(errno);
}
