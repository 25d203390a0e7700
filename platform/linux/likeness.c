/* likeness.c: files of the sandbox's own that lstat() takes for others. */

#include "platform/linux/likeness.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "platform/base/fd.h"

/* It leads nowhere, and only its length is true. */
static bool create_link(int directory, const char *name, size_t size) {
	char text[PATH_MAX] = "";

	memset(text, '?', size > 0 && size < sizeof(text) ? size : 1);
	return symlinkat(text, directory, name) == 0;
}

static bool create_file(int directory, const char *name, const struct mount *mount) {
	bool masked = mount->access == ACCESS_MASKED;
	auto_close int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				   (masked ? 0600 : 0) | (mount->looks.mode & S_IXUSR));

	if (fd < 0)
		return false;
	if (masked)
		return fd_write(fd, mount->content, mount->content_size);
	return ftruncate(fd, mount->looks.size) == 0 || errno == EFBIG;
}

bool likeness_create(int directory, const char *name, const struct mount *mount) {
	const struct looks *looks = &mount->looks;
	struct timespec times[] = {{looks->mtime}, {looks->mtime}};
	bool is_cover = mount->kind != MOUNT_LIKENESS;

	if (!is_cover && S_ISDIR(looks->mode))
		return mkdirat(directory, name, 0755) == 0;
	if (!(!is_cover && S_ISLNK(looks->mode) ? create_link(directory, name, looks->size)
						: create_file(directory, name, mount)))
		return false;
	return looks->mode == 0 || utimensat(directory, name, times, AT_SYMLINK_NOFOLLOW) == 0;
}
