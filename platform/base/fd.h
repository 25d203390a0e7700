/* fd.h: descriptors. */
#pragma once

#include <fcntl.h>
#include <sys/types.h>
#include <unistd.h>

#include "platform/base/buffer.h"

/* Closes *fd if it is open and leaves -1. Keeps errno. */
void fd_close(int *fd);
#define auto_close __attribute__((cleanup(fd_close)))

/* Hands a descriptor over, leaving -1 behind. */
static inline int take_fd(int *fd) {
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* These wait until all is done, also on a non-blocking descriptor. On failure errno says why. */
bool fd_write(int fd, const void *bytes, size_t size);
bool fd_write_text(int fd, const char *text);
/* Waits until a write can make progress, or fail. False, with ETIMEDOUT, if it gave up. */
bool fd_wait_writable(int fd);
/*
 * From now on those waits ask give_up whenever a descriptor has taken nothing for half a second.
 * NULL makes them wait for ever again. A terminal must be non-blocking for this to hold.
 */
void fd_limit_waits(bool (*give_up)(void *context), void *context);
/* Appends until end of file. Fails with EFBIG past limit bytes. */
bool fd_read_all(int fd, struct buffer *into, size_t limit);

/* Appends what one read() gives, at most size bytes, and returns as read() does. */
ssize_t fd_read_some(int fd, struct buffer *into, size_t size);

/* Whether fd became readable within timeout_ms; -1 waits for ever. */
bool fd_wait_readable(int fd, int timeout_ms);
/* flock() that fails with EWOULDBLOCK after timeout_ms: a holder may be stopped, or hostile. */
bool fd_lock(int fd, int operation, unsigned timeout_ms);
void fd_set_blocking(int fd, bool blocking);
/* Whether a new descriptor is among the last few that this process may have. */
bool fd_is_scarce(int fd);
/* How many more this process can open; 256 stands for that many or more. */
size_t fd_count_free(void);

/*
 * Fills closed standard descriptors with /dev/null, so that nothing else lands there. The
 * stand-ins close on exec: a command finds them closed, as the caller left them.
 */
void fd_reserve_standard(void);
