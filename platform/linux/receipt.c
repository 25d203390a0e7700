/* receipt.c: telling a file that Cordon has saved for the user from one that the command made. */
#include "platform/linux/receipt.h"

#include <string.h>
#include <sys/file.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { ATTEMPTS = 100, PAUSE_US = 1000 };

/* A sandbox that ends may remove the file between our opening and our locking it. */
static int open_locked(const char *file) {
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		auto_close int fd = open(file, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
					 RECEIPT_IDLE);
		struct stat info;

		if (fd < 0 || (flock(fd, LOCK_SH | LOCK_NB) == 0 && fstat(fd, &info) == 0 &&
			       info.st_nlink > 0))
			return take_fd(&fd);
		usleep(PAUSE_US);
	}
	return -1;
}

void receipts_open(struct layout *layout) {
	vec_each (receipt, &layout->receipts)
		receipt->fd = open_locked(receipt->file);
}

static bool same_content(int a, int b, off_t size) {
	char first[4096];
	char second[sizeof(first)];

	for (off_t at = 0; at < size;) {
		ssize_t got = pread(a, first, sizeof(first), at);

		if (got <= 0 || pread(b, second, sizeof(second), at) != got ||
		    memcmp(first, second, (size_t)got) != 0)
			return false;
		at += got;
	}
	return true;
}

bool receipt_matches(const struct layout *layout, const char *path) {
	vec_each (receipt, &layout->receipts) {
		struct stat saved;
		struct stat found;

		if (!text_equal(receipt->path, path) || fstat(receipt->fd, &saved) != 0 ||
		    saved.st_size == 0)
			continue;
		auto_close int fd = path_open_exact(AT_FDCWD, path,
						    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
		/* By a second name, a later command could write to it. */
		return fd >= 0 && fstat(fd, &found) == 0 && S_ISREG(found.st_mode) &&
		       found.st_nlink == 1 && found.st_size == saved.st_size &&
		       same_content(fd, receipt->fd, saved.st_size);
	}
	return false;
}

bool receipt_may_match(const struct layout *layout, const char *path) {
	vec_each (receipt, &layout->receipts) {
		struct stat before;
		struct stat after;

		if (text_equal(receipt->path, path) && fstat(receipt->fd, &before) == 0)
			return (before.st_mode & ACCESSPERMS) == RECEIPT_SAVING ||
			       receipt_matches(layout, path) ||
			       (fstat(receipt->fd, &after) == 0 &&
				memcmp(&before.st_ctim, &after.st_ctim, sizeof(after.st_ctim)) !=
					0);
	}
	return false;
}

void receipts_remove(const struct layout *layout) {
	vec_each (receipt, &layout->receipts)
		if (flock(receipt->fd, LOCK_EX | LOCK_NB) == 0)
			unlinkat(AT_FDCWD, receipt->file, 0);
}
