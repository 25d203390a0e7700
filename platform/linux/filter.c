/* filter.c: installing the system call filter. */
#include "platform/linux/filter.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WAIT_KILLABLE_RECV = 1 << 5 }; /* Linux 5.19 */

static int install(const struct sock_fprog *program, unsigned flags) {
	/* Without SPEC_ALLOW, kernels before 5.16 slow a filtered process's own code down. */
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			    flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW, program);
}

bool filter_install(unsigned options, struct filter_listener *listener) {
	const struct sock_fprog *program = &filter_programs[options];

	*listener = (struct filter_listener){.fd = -1};
	if (!(options & (FILTER_BROKER | FILTER_TRACE | FILTER_STAGED)))
		return install(program, 0) == 0;

	listener->fd = install(program, SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV);
	if (listener->fd < 0 && errno == EINVAL) {
		listener->interruptible = true;
		listener->fd = install(program, SECCOMP_FILTER_FLAG_NEW_LISTENER);
	}
	return listener->fd >= 0;
}

bool filter_allow_only(enum allow_list list) {
	return install(&allow_list_programs[list], 0) == 0;
}
