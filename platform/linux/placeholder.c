/*
 * placeholder.c: what stands on the host where a denied path is absent.
 *
 * It is a socket for a file: git ignores one, and a save by rename replaces it. It is an empty
 * directory for a directory, and wherever a socket cannot be made.
 *
 * Its mode marks a placeholder. That is set in the step that creates it, so there is no record to
 * keep and no moment at which a crash leaves one unmarked. Every sandbox that uses it holds a
 * shared lock, and whoever then finds no other lock removes it.
 */
#include "platform/linux/placeholder.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

/* Writable, so that the host can still save settings into a placeholder for .claude. */
enum { DIRECTORY_MODE = S_ISVTX | S_IRWXU };
/* A save may copy the permissions of what it replaces. */
enum { SOCKET_MODE = S_IFSOCK | S_ISVTX | 0644 };
enum { PATIENT_ATTEMPTS = 2000, HASTY_ATTEMPTS = 3, PAUSE_US = 1000 };

static bool is_marked_directory(const struct stat *info) {
	return S_ISDIR(info->st_mode) &&
	       (info->st_mode & (S_ISVTX | ACCESSPERMS)) == DIRECTORY_MODE;
}

static bool is_marked_socket(const struct stat *info) {
	return S_ISSOCK(info->st_mode) && (info->st_mode & S_ISVTX);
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

/* Whether the lock was granted on what still has that name. */
static bool lock(int fd, int parent, const char *name, int kind) {
	struct stat held;
	struct stat named;

	return flock(fd, kind | LOCK_NB) == 0 && fstat(fd, &held) == 0 &&
	       fstatat(parent, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && same_file(&held, &named);
}

/* This and the next fail with EAGAIN if another sandbox has just made or removed one. */
static bool hold_directory(int parent, const char *name, struct placeholder *held) {
	bool made = mkdirat(parent, name, DIRECTORY_MODE) == 0;
	struct stat info;

	if (!made && errno != EEXIST)
		return false;
	auto_close int fd = directory_open(parent, name);
	if (fd < 0 && (errno == ENOENT || is_placeholder_at(parent, name))) {
		errno = EAGAIN;
		return false;
	}
	if (fd < 0 || fstat(fd, &info) != 0 ||
	    !(made || (is_marked_directory(&info) && is_empty(fd)))) {
		errno = EEXIST;
		return false;
	}
	if (!is_marked_directory(&info)) {
		/* This file system keeps no modes, so nobody could ever clear it away. */
		unlinkat(parent, name, AT_REMOVEDIR);
		errno = ENOTSUP;
		return false;
	}
	if (!lock(fd, parent, name, LOCK_SH)) {
		errno = EAGAIN;
		return false;
	}
	held->lock = take_fd(&fd);
	return true;
}

static void sweep_directory(int parent, const char *name) {
	auto_close int fd = directory_open(parent, name);
	struct stat info;

	if (fd < 0 || fstat(fd, &info) != 0 || !is_marked_directory(&info) ||
	    !lock(fd, parent, name, LOCK_EX))
		return;
	if (unlinkat(parent, name, AT_REMOVEDIR) != 0 && errno == ENOTEMPTY &&
	    fstat(parent, &info) == 0)
		fchmod(fd, info.st_mode & (ACCESSPERMS & ~S_IWOTH)); /* the host's own now */
}

/*
 * A socket cannot be opened, so its locks are two bytes of its directory, chosen by its name. A
 * directory takes read locks only, which exclude nobody. So each side locks its own byte and then
 * tests the other's: of two that race, at least one sees the other.
 */
enum role { HOLDER, SWEEPER };

static struct flock byte_of(const char *name, enum role role, short type) {
	off_t pair = (off_t)(text_hash(name, strlen(name)) >> 3);

	return (struct flock){.l_type = type, .l_start = 2 * pair + role, .l_len = 1};
}

/* Returns a descriptor that keeps the lock, or -1. */
static int announce(int parent, const char *name, enum role role) {
	auto_close int fd = directory_open(parent, ".");
	struct flock byte = byte_of(name, role, F_RDLCK);

	return fd >= 0 && fcntl(fd, F_OFD_SETLK, &byte) == 0 ? take_fd(&fd) : -1;
}

/* A wider lock is some other program's. It stops sweepers, so holders need not mind it. */
static bool is_announced(int directory, const char *name, enum role role) {
	struct flock byte = byte_of(name, role, F_WRLCK);

	return fcntl(directory, F_OFD_GETLK, &byte) != 0 ||
	       (byte.l_type != F_UNLCK && (role == HOLDER || byte.l_len == 1));
}

static bool hold_socket(int parent, const char *name, bool heed_sweeper, struct placeholder *held) {
	auto_close int fd = announce(parent, name, HOLDER);
	struct stat info;

	if (fd < 0)
		return false;
	if (heed_sweeper && is_announced(fd, name, SWEEPER)) {
		errno = EAGAIN;
		return false;
	}
	bool made = mknodat(parent, name, SOCKET_MODE, 0) == 0;
	if (!made && errno != EEXIST)
		return false;
	auto_close int socket = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (socket < 0 || fstat(socket, &info) != 0) {
		errno = EAGAIN;
		return false;
	}
	if (!is_marked_socket(&info)) {
		if (made && S_ISSOCK(info.st_mode))
			unlinkat(parent, name, 0); /* as for a directory */
		errno = EEXIST;
		return false;
	}
	*held = (struct placeholder){take_fd(&fd), take_fd(&socket)};
	return true;
}

/* unlink() would also remove a file that the host saves at this moment, so look at it aside. */
static void sweep_socket(int parent, const char *name, ino_t inode) {
	auto_arena struct arena arena = {0};
	auto_close int fd = announce(parent, name, SWEEPER);
	const char *aside = arena_printf(&arena, ".cordon-%ju", (uintmax_t)inode);
	struct stat info;

	if (fd < 0 || is_announced(fd, name, HOLDER))
		return;
	if (renameat2(parent, name, parent, aside, RENAME_NOREPLACE) != 0)
		aside = name; /* as on a full disk, or on NFS */
	if (fstatat(parent, aside, &info, AT_SYMLINK_NOFOLLOW) == 0 && is_marked_socket(&info))
		unlinkat(parent, aside, 0);
	else if (aside != name)
		renameat2(parent, aside, parent, name, RENAME_NOREPLACE);
}

bool is_placeholder_at(int parent, const char *name) {
	struct stat info;

	if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	if (!is_marked_directory(&info))
		return is_marked_socket(&info);
	auto_close int fd = directory_open(parent, name);
	return fd < 0 || is_empty(fd);
}

bool could_be_placeholder(mode_t mode) {
	return (mode & S_ISVTX) != 0;
}

bool is_placeholder(const char *path) {
	return is_placeholder_at(AT_FDCWD, path);
}

bool placeholder_hold(int parent, const char *name, bool as_file, bool wait,
		      struct placeholder *held) {
	*held = (struct placeholder){-1, -1};
	for (int attempt = 0; attempt < (wait ? PATIENT_ATTEMPTS : HASTY_ATTEMPTS); attempt++) {
		struct stat info;
		bool as_socket = fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) == 0
					 ? is_marked_socket(&info)
					 : as_file;

		/* A command can pose as a sweeper, which must not keep the guard from its work. */
		if (as_socket && hold_socket(parent, name, wait, held))
			return true;
		if ((!as_socket || errno != EAGAIN) && hold_directory(parent, name, held))
			return true;
		if (errno != EAGAIN)
			return false;
		if (wait)
			usleep(PAUSE_US);
	}
	errno = EBUSY;
	return false;
}

void placeholder_sweep_at(int parent, const char *name) {
	struct stat info;

	if (fstatat(parent, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
		return;
	if (is_marked_socket(&info))
		sweep_socket(parent, name, info.st_ino);
	else if (is_marked_directory(&info))
		sweep_directory(parent, name);
}

void placeholder_sweep(const char *path) {
	auto_arena struct arena arena = {0};
	struct stat info;

	if (lstat(path, &info) != 0 || !could_be_placeholder(info.st_mode))
		return;
	auto_close int parent = path_open_exact(AT_FDCWD, path_parent(&arena, path), O_PATH);
	placeholder_sweep_at(parent, path_name(path));
}
