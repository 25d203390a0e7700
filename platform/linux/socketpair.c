/*
 * socketpair.c: a pair of packet sockets for a command that asks for a pair of datagram sockets.
 *
 * A datagram socket can send to any of the host's, even as one of a pair, and no filter sees the
 * address. A packet socket keeps the bounds of messages too, but talks only to its peer.
 */
#include "platform/linux/socketpair.h"

#include <errno.h>
#include <linux/audit.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "platform/base/fd.h"
#include "platform/linux/watchdog.h"

enum { MAX_INTERRUPTIONS = 250 }; /* by the watchdog, one each millisecond */

/* The kernel waits for the caller to take the descriptor, which is slow on a busy machine. */
static int hand_over(const struct caller *caller, int fd, int flags) {
	struct seccomp_notif_addfd request = {.id = caller->call.id,
					      .srcfd = (__u32)fd,
					      .newfd_flags = flags & SOCK_CLOEXEC ? O_CLOEXEC : 0};
	int number;
	int interruptions = 0;

	watchdog_arm();
	do {
		number = ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
	} while (number < 0 && errno == EINTR && ++interruptions < MAX_INTERRUPTIONS);
	return number;
}

static bool store(const struct caller *caller, int numbers[2]) {
	struct iovec here = {numbers, 2 * sizeof(int)};
	struct iovec there = {(void *)(uintptr_t)caller->call.data.args[3], here.iov_len};

	errno = EFAULT;
	return process_vm_writev((pid_t)caller->call.pid, &here, 1, &there, 1, 0) ==
	       (ssize_t)here.iov_len;
}

/* Returns 0 or an errno value. */
static int make_pair(const struct caller *caller) {
	int flags = (int)caller->call.data.args[1] & ~0xf;
	int numbers[2] = {-1, -1};
	int ends[2];

	/* A descriptor cannot be taken back, so try the memory first. */
	if (!caller_waits(caller->listener, caller->call.id) || !store(caller, numbers) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags,
		       (int)caller->call.data.args[2], ends) != 0)
		return errno;

	auto_close int first = ends[0];
	auto_close int second = ends[1];
	if ((numbers[0] = hand_over(caller, first, flags)) < 0 ||
	    (numbers[1] = hand_over(caller, second, flags)) < 0 || !store(caller, numbers))
		return errno;
	return 0;
}

bool socketpair_serve(const struct caller *caller) {
	if (!(caller->call.data.arch & __AUDIT_ARCH_64BIT) ||
	    caller->call.data.nr != SYS_socketpair)
		return false;
	caller_answer(caller->listener, caller->call.id, make_pair(caller));
	return true;
}
