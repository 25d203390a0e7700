/*
 * blank.c: empty files and directories that are there to be mounted on.
 *
 * Every sandbox that uses one holds a shared lock on its directory, since the host may replace the
 * file. Whoever then gets the exclusive lock removes it. An empty one means nothing, so it does not
 * matter who made it.
 */
#include "platform/linux/blank.h"

#include <errno.h>
#include <sys/file.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"

enum { LOCK_WAIT_MS = 100 };

static int open_directory_of(const char *path) {
	auto_arena struct arena arena = {0};

	return directory_open(AT_FDCWD, path_parent(&arena, path));
}

static bool create(struct blank *blank) {
	const char *name = path_name(blank->path);

	blank->directory = open_directory_of(blank->path);
	fd_lock(blank->directory, LOCK_SH, LOCK_WAIT_MS);
	return (blank->is_directory ? mkdirat(blank->directory, name, 0755)
				    : mknodat(blank->directory, name, S_IFREG | 0644, 0)) == 0 ||
	       errno == EEXIST;
}

bool blanks_create(struct layout *layout) {
	bool all = true;

	vec_each (blank, &layout->blanks)
		all &= create(blank);
	return all;
}

void blanks_remove(struct layout *layout) {
	vec_each (blank, &layout->blanks) /* two may share a directory */
		flock(blank->directory, LOCK_UN);
	vec_each (blank, &layout->blanks) {
		const char *name = path_name(blank->path);
		auto_close int directory = blank->directory >= 0 ? take_fd(&blank->directory)
								 : open_directory_of(blank->path);
		struct stat info;

		if (flock(directory, LOCK_EX | LOCK_NB) != 0)
			continue;
		if (blank->is_directory)
			unlinkat(directory, name, AT_REMOVEDIR);
		else if (fstatat(directory, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
			 S_ISREG(info.st_mode) && info.st_size == 0)
			unlinkat(directory, name, 0);
	}
}
