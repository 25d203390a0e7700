/*
 * placeholder.c: empty directories that stand where a denied path is absent.
 *
 * Its mode marks a placeholder. mkdir() sets that in the same step, so there is no record to
 * keep and no moment at which a crash leaves one unmarked. Every sandbox that uses it holds a
 * shared lock, and whoever then gets the exclusive lock removes it.
 */
#include "platform/linux/placeholder.h"

#include <dirent.h>
#include <sys/file.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/sandbox.h"

/* Writable, so that the host can still save settings into a placeholder for .claude. */
enum { PLACEHOLDER_MODE = S_ISVTX | S_IRWXU };
enum { PATIENT_ATTEMPTS = 2000, HASTY_ATTEMPTS = 3, PAUSE_US = 1000 };

static bool is_marked(const struct stat *info) {
	return S_ISDIR(info->st_mode) &&
	       (info->st_mode & (S_ISVTX | ACCESSPERMS)) == PLACEHOLDER_MODE;
}

static bool is_empty(int directory) {
	union {
		struct dirent64 first;
		char bytes[1024];
	} batch;

	ssize_t size = getdents64(directory, &batch, sizeof(batch));

	for (ssize_t at = 0; at < size;) {
		const struct dirent64 *entry = (void *)(batch.bytes + at);

		if (!path_is_dots(entry->d_name))
			return false;
		at += entry->d_reclen;
	}
	return true;
}

static int open_directory(int parent, const char *name) {
	return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Whether the lock was granted on what still has that name. */
static bool lock(int fd, int parent, const char *name, int kind) {
	struct stat held;
	struct stat named;

	return flock(fd, kind | LOCK_NB) == 0 && fstat(fd, &held) == 0 &&
	       fstatat(parent, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && same_file(&held, &named);
}

bool is_placeholder_at(int parent, const char *name) {
	struct stat info;

	if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0 || !is_marked(&info))
		return false;
	auto_close int fd = open_directory(parent, name);
	return fd < 0 || is_empty(fd);
}

bool is_placeholder(const char *path) {
	return is_placeholder_at(AT_FDCWD, path);
}

int placeholder_hold(int parent, const char *name, bool wait) {
	for (int attempt = 0; attempt < (wait ? PATIENT_ATTEMPTS : HASTY_ATTEMPTS); attempt++) {
		bool made = mkdirat(parent, name, PLACEHOLDER_MODE) == 0;
		struct stat info;

		if (!made && errno != EEXIST)
			return -1;
		auto_close int fd = open_directory(parent, name);
		if (fd < 0 && errno == ENOENT)
			continue;
		if (fd < 0 || fstat(fd, &info) != 0 ||
		    !(made || (is_marked(&info) && is_empty(fd)))) {
			errno = EEXIST;
			return -1;
		}
		if (!is_marked(&info)) {
			/* This file system keeps no modes, so nobody could ever clear it away. */
			unlinkat(parent, name, AT_REMOVEDIR);
			errno = ENOTSUP;
			return -1;
		}
		if (lock(fd, parent, name, LOCK_SH))
			return take_fd(&fd);
		if (wait)
			usleep(PAUSE_US);
	}
	errno = EBUSY;
	return -1;
}

void placeholder_sweep_at(int parent, const char *name) {
	auto_close int fd = open_directory(parent, name);
	struct stat info;

	if (fd < 0 || fstat(fd, &info) != 0 || !is_marked(&info) ||
	    !lock(fd, parent, name, LOCK_EX))
		return;
	if (unlinkat(parent, name, AT_REMOVEDIR) != 0 && errno == ENOTEMPTY &&
	    fstat(parent, &info) == 0)
		fchmod(fd, info.st_mode & (ACCESSPERMS & ~S_IWOTH)); /* the host's own now */
}

void placeholder_sweep(const char *path) {
	auto_arena struct arena arena = {0};
	struct stat info;

	if (lstat(path, &info) != 0 || !is_marked(&info))
		return;
	auto_close int parent = path_open_exact(AT_FDCWD, path_parent(&arena, path), O_PATH);
	placeholder_sweep_at(parent, path_name(path));
}
