/* fd.c: descriptors. */
#include "platform/base/fd.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

void fd_close(int *fd) {
	int saved = errno;

	if (*fd >= 0)
		close(take_fd(fd));
	errno = saved;
}

bool fd_write(int fd, const void *bytes, size_t size) {
	const char *next = bytes;

	while (size > 0) {
		ssize_t written = write(fd, next, size);

		if (written >= 0) {
			next += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		} else if (errno != EINTR) {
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

void fd_set_blocking(int fd, bool blocking) {
	int flags = fcntl(fd, F_GETFL);

	if (flags >= 0)
		fcntl(fd, F_SETFL, blocking ? flags & ~O_NONBLOCK : flags | O_NONBLOCK);
}

void fd_reserve_standard(void) {
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) != fd)
			_exit(EXIT_CORDON);
}

uint64_t now_ms(void) {
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void random_bytes(void *bytes, size_t size) {
	if (getentropy(bytes, size) != 0)
		abort();
}
