/*
 * stand_in.c: empty files that stand where a placeholder would mislead the host.
 *
 * Every sandbox that uses one holds a shared lock on its directory, since the host may replace the
 * file. Whoever then gets the exclusive lock removes it. An empty one means nothing, so it does not
 * matter who made it.
 */
#include "platform/linux/stand_in.h"

#include <errno.h>
#include <sys/file.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"

enum { ATTEMPTS = 100, PAUSE_US = 1000 };

static int open_directory_of(const char *path) {
	auto_arena struct arena arena = {0};

	return path_open_exact(AT_FDCWD, path_parent(&arena, path), O_RDONLY | O_DIRECTORY);
}

static bool create(struct stand_in *stand_in) {
	stand_in->directory = open_directory_of(stand_in->path);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (flock(stand_in->directory, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			break;
		usleep(PAUSE_US);
	}
	return mknodat(stand_in->directory, path_name(stand_in->path), S_IFREG | 0644, 0) == 0 ||
	       errno == EEXIST;
}

bool stand_ins_create(struct layout *layout) {
	bool all = true;

	vec_each (stand_in, &layout->stand_ins)
		all &= create(stand_in);
	return all;
}

void stand_ins_remove(struct layout *layout) {
	vec_each (stand_in, &layout->stand_ins) {
		const char *name = path_name(stand_in->path);
		auto_close int directory = stand_in->directory >= 0
						   ? take_fd(&stand_in->directory)
						   : open_directory_of(stand_in->path);
		struct stat info;

		if (flock(directory, LOCK_EX | LOCK_NB) == 0 &&
		    fstatat(directory, name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISREG(info.st_mode) && info.st_size == 0)
			unlinkat(directory, name, 0);
	}
}
