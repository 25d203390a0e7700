/* lock.c: git's lock on a file, which is another with ".lock" after its name. */
#include "engine/git/lock.h"

#include <fcntl.h>
#include <unistd.h>

#include "platform/base/clock.h"

enum { WAIT_MS = 1000, RETRY_US = 5000 };

int git_lock(int directory, const char *lock_name, struct error *err) {
	for (uint64_t deadline = now_ms() + WAIT_MS;; usleep(RETRY_US)) {
		int lock =
			openat(directory, lock_name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (lock >= 0)
			return lock;
		if (errno != EEXIST || now_ms() >= deadline)
			break;
	}
	error_set(err, errno, "cannot create its %s", lock_name);
	error_cure(err, "let git finish there, or remove a lock that it has left");
	return -1;
}
