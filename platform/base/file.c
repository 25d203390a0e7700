/* file.c: whole files. */
#include "platform/base/file.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"

bool file_read(const char *path, struct buffer *into, size_t limit) {
	auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat info;

	if (fd < 0 || fstat(fd, &info) != 0)
		return false;
	if (!S_ISREG(info.st_mode))
		errno = S_ISDIR(info.st_mode) ? EISDIR : EINVAL;
	else if ((size_t)info.st_size > limit)
		errno = EFBIG;
	else
		return fd_read_all(fd, into, limit);
	return false;
}

char *file_text(struct arena *arena, const char *path, size_t limit) {
	auto_buffer struct buffer content = {0};

	return file_read(path, &content, limit) ? buffer_copy(arena, &content) : NULL;
}

bool files_equal(const char *a, const char *b, size_t limit) {
	auto_buffer struct buffer first = {0};
	auto_buffer struct buffer second = {0};

	return file_read(a, &first, limit) && file_read(b, &second, limit) &&
	       buffer_equal(&first, &second);
}

bool file_put(const char *path, const char *text) {
	auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && fd_write_text(fd, text);
}

/* Fills a file that has no name yet where the file system allows, so a kill leaves no junk. */
static bool write_draft(const char *directory, const char *draft, const struct stat *old,
			const void *bytes, size_t size, mode_t mode) {
	auto_close int fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	bool unnamed = fd >= 0;
	char self[FD_PATH_SIZE];

	if (!unnamed)
		fd = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	if (fd < 0)
		return false;
	if (old != NULL) {
		if (geteuid() == 0 && fchown(fd, old->st_uid, old->st_gid) != 0)
			return false;
		fchmod(fd, old->st_mode & ALLPERMS);
	}
	if (!fd_write(fd, bytes, size) || fsync(fd) != 0)
		return false;
	return !unnamed ||
	       linkat(AT_FDCWD, path_of_fd(self, fd), AT_FDCWD, draft, AT_SYMLINK_FOLLOW) == 0;
}

bool file_replace(const char *path, const void *bytes, size_t size, mode_t mode,
		  struct error *err) {
	auto_arena struct arena arena = {0};
	const char *target = path_real(&arena, path);
	const char *directory = path_parent(&arena, target);
	const char *draft = arena_printf(&arena, "%s.cordon-draft", target);
	struct stat old;
	bool exists = stat(target, &old) == 0;

	unlink(draft);
	if (file_size_allowed(size) && make_directories(directory, 0777) &&
	    write_draft(directory, draft, exists ? &old : NULL, bytes, size, mode) &&
	    rename(draft, target) == 0)
		return true;
	error_set(err, errno, "cannot save %s", path);
	unlink(draft);
	return error_cure(err, "it is unchanged; check the free space and the permissions of %s",
			  directory);
}

mode_t file_type(const char *path) {
	struct stat info;

	return lstat(path, &info) == 0 ? info.st_mode & S_IFMT : 0;
}

mode_t fd_type(int fd) {
	struct stat info;

	return fstat(fd, &info) == 0 ? info.st_mode & S_IFMT : 0;
}

bool is_directory(const char *path) {
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool file_is_ours(const char *path) {
	struct stat info;

	return lstat(path, &info) == 0 && info.st_uid == geteuid();
}

bool same_file(const struct stat *a, const struct stat *b) {
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_size_allowed(size_t size) {
	struct rlimit limit;

	errno = EFBIG;
	return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

int file_open_unnamed(const char *directory) {
	return open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

bool file_create_empty(const char *path) {
	auto_arena struct arena arena = {0};
	auto_close int parent = path_open_exact(AT_FDCWD, path_parent(&arena, path), O_PATH);
	auto_close int fd =
		openat(parent, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	return fd >= 0;
}

bool file_rename(const char *path, const char *new_name) {
	auto_arena struct arena arena = {0};
	auto_close int parent = path_open_exact(AT_FDCWD, path_parent(&arena, path), O_PATH);

	if (faccessat(parent, new_name, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
		return renameat(parent, path_name(path), parent, new_name) == 0;
	errno = EEXIST;
	return false;
}

bool file_set_times(int parent, const char *name, const struct stat *model) {
	return utimensat(parent, name, (struct timespec[]){model->st_atim, model->st_mtim},
			 AT_SYMLINK_NOFOLLOW) == 0;
}

int file_holding(const void *bytes, size_t size) {
	auto_close int fd = memfd_create("cordon", MFD_CLOEXEC);

	return fd >= 0 && fd_write(fd, bytes, size) && lseek(fd, 0, SEEK_SET) == 0 ? take_fd(&fd)
										   : -1;
}

bool on_read_only_mount(int fd) {
	struct statvfs mount;

	return fstatvfs(fd, &mount) == 0 && (mount.f_flag & ST_RDONLY);
}
