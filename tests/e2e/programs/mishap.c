/*
 * mishap.c: preloaded, it lets MISHAP_AT - 1 calls change the disk. At the next it kills the
 * process; or, with MISHAP_FULL, fails that call as a full disk would. It leaves /tmp/mishap as a
 * sign.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int strikes(int takes_space) {
	static long calls;
	int full = getenv("MISHAP_FULL") != NULL;

	if ((full && !takes_space) || ++calls != atol(getenv("MISHAP_AT") ?: "0"))
		return 0;
	close(creat("/tmp/mishap", 0666));
	if (!full)
		kill(getpid(), SIGKILL);
	errno = ENOSPC;
	return 1;
}

#define WRAP(name, takes_space)                                                                    \
	long wrap_##name(long a, long b, long c, long d, long e) __asm__(#name);                   \
	long wrap_##name(long a, long b, long c, long d, long e) {                                 \
		long (*real)(long, long, long, long, long) = dlsym(RTLD_NEXT, #name);              \
		return strikes(takes_space) ? -1 : real(a, b, c, d, e);                            \
	}

WRAP(rename, 1)
WRAP(renameat2, 1)
WRAP(linkat, 1)
WRAP(mkdirat, 1)
WRAP(sendfile, 1)
WRAP(sendfile64, 1)
WRAP(unlinkat, 0)
