/* fd.c: descriptors. */
#include "platform/base/fd.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "platform/base/clock.h"

void fd_close(int *fd) {
	int saved = errno;

	if (*fd >= 0)
		close(take_fd(fd));
	errno = saved;
}

enum { STALL_MS = 500 };

static struct wait_limit {
	bool (*give_up)(void *);
	void *context;
	int abandoned; /* the last descriptor given up on, which is not waited for again */
} wait_limit;

void fd_limit_waits(bool (*give_up)(void *), void *context) {
	wait_limit = (struct wait_limit){give_up, context, -1};
}

bool fd_wait_writable(int fd) {
	struct pollfd wanted = {.fd = fd, .events = POLLOUT};

	if (fd < 0)
		return true;
	if (wait_limit.give_up == NULL) {
		TEMP_FAILURE_RETRY(poll(&wanted, 1, -1));
		return true;
	}
	while (TEMP_FAILURE_RETRY(poll(&wanted, 1, fd == wait_limit.abandoned ? 0 : STALL_MS)) ==
	       0) {
		if (fd == wait_limit.abandoned || wait_limit.give_up(wait_limit.context)) {
			wait_limit.abandoned = fd;
			errno = ETIMEDOUT;
			return false;
		}
	}
	return true;
}

bool fd_write(int fd, const void *bytes, size_t size) {
	/* A pipe that others share must stay blocking. Once it has room, PIPE_BUF bytes fit. */
	bool limited = wait_limit.give_up != NULL && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
	const char *next = bytes;

	for (bool full = false; size > 0;) {
		if ((limited || full) && !fd_wait_writable(fd))
			return false;

		ssize_t written = write(fd, next, limited && size > PIPE_BUF ? PIPE_BUF : size);
		full = written < 0 && errno == EAGAIN;
		if (written >= 0) {
			next += written;
			size -= (size_t)written;
		} else if (!full && errno != EINTR) {
			return false;
		}
	}
	return true;
}

bool fd_write_text(int fd, const char *text) {
	return fd_write(fd, text, strlen(text));
}

ssize_t fd_read_some(int fd, struct buffer *into, size_t size) {
	char *room = buffer_reserve(into, size);
	ssize_t got = TEMP_FAILURE_RETRY(read(fd, room, size));

	buffer_commit(into, got > 0 ? (size_t)got : 0);
	return got;
}

bool fd_read_all(int fd, struct buffer *into, size_t limit) {
	while (into->length <= limit) {
		ssize_t got = fd_read_some(fd, into, into->length < 4096 ? 4096 : 65536);

		if (got == 0)
			return true;
		if (got < 0 && errno != EAGAIN)
			return false;
		if (got < 0)
			fd_wait_readable(fd, -1);
	}
	errno = EFBIG;
	return false;
}

bool fd_wait_readable(int fd, int timeout_ms) {
	struct pollfd wanted = {.fd = fd, .events = POLLIN};

	return TEMP_FAILURE_RETRY(poll(&wanted, 1, timeout_ms)) > 0;
}

bool fd_lock(int fd, int operation, unsigned timeout_ms) {
	for (uint64_t deadline = now_ms() + timeout_ms; flock(fd, operation | LOCK_NB) != 0;
	     usleep(1000))
		if (errno != EWOULDBLOCK || now_ms() >= deadline)
			return false;
	return true;
}

void fd_set_blocking(int fd, bool blocking) {
	int flags = fcntl(fd, F_GETFL);

	if (flags >= 0)
		fcntl(fd, F_SETFL, blocking ? flags & ~O_NONBLOCK : flags | O_NONBLOCK);
}

/* The kernel hands out the lowest free number, so a high one means that few are left. */
bool fd_is_scarce(int fd) {
	enum { RESERVE = 32 };
	struct rlimit files = {RLIM_INFINITY};

	getrlimit(RLIMIT_NOFILE, &files);
	return fd >= 0 &&
	       (rlim_t)fd >= files.rlim_cur -
				     (files.rlim_cur / 4 > RESERVE ? RESERVE : files.rlim_cur / 4);
}

/* One poll() tells which numbers are unused, and the highest are the last to be taken. */
size_t fd_count_free(void) {
	struct pollfd highest[256];
	int limit = getdtablesize();
	size_t count = 0;
	size_t unused = 0;

	for (; count < COUNT(highest) && (int)count < limit; count++)
		highest[count] = (struct pollfd){.fd = limit - 1 - (int)count};
	TEMP_FAILURE_RETRY(poll(highest, count, 0));
	for (size_t i = 0; i < count; i++)
		unused += (highest[i].revents & POLLNVAL) != 0;
	return unused;
}

void fd_reserve_standard(void) {
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) != fd)
			_exit(EXIT_CORDON);
}
