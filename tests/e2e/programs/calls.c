/*
 * calls.c: "calls [32]" makes system calls and prints how each ended, a "NAME ERROR" a line.
 * Most have arguments that the kernel would reject with another error than the filter's.
 */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UPPER_HALF (1L << 32) /* which the kernel ignores in an int */
enum { BAD_ADDRESS = 8 };

static const struct call {
	const char *name;
	long native, i386; /* 0: there is none */
	long arguments[4];
} calls[] = {
	{"getpid", SYS_getpid, 20},
	{"tcp-socket", SYS_socket, 359, {AF_INET, SOCK_STREAM}},
	{"listen", SYS_listen, 363, {3, 1}}, /* on that socket */
	{"unix-socket", SYS_socket, 359, {AF_UNIX, SOCK_STREAM}},
	{"own-limits", SYS_prlimit64, 340, {0, RLIMIT_NOFILE}},
	{"connect", SYS_connect, 362, {-1}},
	{"unix-datagrams", SYS_socket, 359, {AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC}},
	{"wide-unix-datagrams", SYS_socket, 0, {AF_UNIX | UPPER_HALF, SOCK_DGRAM}},
	{"datagram-pair", SYS_socketpair, 360, {AF_UNIX, SOCK_DGRAM}},
	{"other-family", SYS_socket, 359, {AF_MAX + 100, SOCK_STREAM}},
	{"socketcall", 0, 102, {1}},
	{"socketcall-connect", 0, 102, {3}},
	{"user-namespace", SYS_unshare, 310, {CLONE_NEWUSER | 1}},
	{"mount-namespace", SYS_unshare, 310, {CLONE_NEWNS | 1}},
	{"clone-user-namespace", SYS_clone, 120, {CLONE_NEWUSER | CLONE_FS}},
	{"clone3", SYS_clone3, 435},
	{"setns", SYS_setns, 346, {-1}},
	{"mount", SYS_mount, 21},
	{"umount", SYS_umount2, 52, {0, -1}},
	{"mount-setattr", SYS_mount_setattr, 442, {-1, 0, -1}},
	{"open-tree", SYS_open_tree, 428, {-1}},
	{"keyctl", SYS_keyctl, 288, {-1}},
	{"add-key", SYS_add_key, 286},
	{"request-key", SYS_request_key, 287},
	{"io-uring", SYS_io_uring_enter, 426, {-1}},
	{"push-input", SYS_ioctl, 54, {-1, TIOCSTI}},
	{"wide-push-input", SYS_ioctl, 0, {-1, TIOCSTI | UPPER_HALF}},
	{"console-paste", SYS_ioctl, 54, {-1, TIOCLINUX}},
	{"limits-of-init", SYS_prlimit64, 340, {1, RLIMIT_NOFILE, BAD_ADDRESS}},
};

static int error_of(const struct call *call, bool narrow) {
	const long *given = call->arguments;

	if (!narrow)
		return syscall(call->native, given[0], given[1], given[2], given[3], 0L) < 0 ? errno
											     : 0;
#ifdef __x86_64__
	int result;
	__asm__ volatile("int $0x80"
			 : "=a"(result)
			 : "a"(call->i386), "b"(given[0]), "c"(given[1]), "d"(given[2]),
			   "S"(given[3]), "D"(0L)
			 : "memory", "r8", "r9", "r10", "r11");
	return result < 0 ? -result : 0;
#else
	return raise(SIGSEGV); /* as an x86-64 kernel without 32-bit calls does */
#endif
}

int main(int argc, char **argv) {
	bool narrow = argc > 1 && strcmp(argv[1], "32") == 0;

	for (const struct call *call = calls; call < calls + sizeof(calls) / sizeof(*calls);
	     call++) {
		if ((narrow ? call->i386 : call->native) == 0)
			continue;
		int code = error_of(call, narrow);
		printf("%s %s\n", call->name, code == 0 ? "ok" : strerrorname_np(code));
	}
	return 0;
}
