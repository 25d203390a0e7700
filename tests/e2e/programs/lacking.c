/* lacking.c: "lacking FEATURE,... PROGRAM..." runs a program as on a kernel without those. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WAIT_KILLABLE_RECV = 1 << 5, PIDFD_FOR_THREAD = O_EXCL };

static const struct gap {
	const char *feature;
	unsigned call, code;
	unsigned argument, mask, value; /* it fails if the argument's masked bits have this value */
} gaps[] = {
	{"landlock", SYS_landlock_create_ruleset, ENOSYS},
	{"listener", SYS_seccomp, EINVAL, 1, SECCOMP_FILTER_FLAG_NEW_LISTENER,
	 SECCOMP_FILTER_FLAG_NEW_LISTENER},
	{"killable-wait", SYS_seccomp, EINVAL, 1, WAIT_KILLABLE_RECV, WAIT_KILLABLE_RECV},
	{"sync-wake-up", SYS_ioctl, EINVAL, 1, ~0U, SECCOMP_IOW(4, __u64)},
	{"thread-pidfd", SYS_pidfd_open, EINVAL, 1, PIDFD_FOR_THREAD, PIDFD_FOR_THREAD},
	{"pidfd-getfd", SYS_pidfd_getfd, EPERM},
	{"seccomp", SYS_seccomp, ENOSYS},
	{"user-namespaces", SYS_clone, EPERM, 0, CLONE_NEWUSER, CLONE_NEWUSER},
	{"capabilities-in-namespaces", SYS_unshare, EPERM},
	{"mounting", SYS_mount, EACCES},
	{"mount-setattr", SYS_mount_setattr, ENOSYS},
	{"pivot-root", SYS_pivot_root, EPERM},
	{"close-range", SYS_close_range, ENOSYS},
	{"landlock-enforcement", SYS_landlock_restrict_self, EPERM},
};

static int install(const struct gap *gap, unsigned flags) {
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, gap->call, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + sizeof(__u64) * gap->argument),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, gap->mask),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, gap->value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | gap->code),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {sizeof(steps) / sizeof(*steps), steps};

	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

static int remove_feature(const char *feature) {
	/* As on WSL2 with mirrored networking: the only listener is taken, and stays open. */
	if (strcmp(feature, "free-listener") == 0)
		return dup(install(&(struct gap){.call = ~0U}, SECCOMP_FILTER_FLAG_NEW_LISTENER));
	for (size_t i = 0; i < sizeof(gaps) / sizeof(*gaps); i++)
		if (strcmp(feature, gaps[i].feature) == 0)
			return install(&gaps[i], 0);
	errno = EINVAL;
	return -1;
}

int main(int argc, char **argv) {
	if (argc < 3 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
		return 99;
	for (const char *feature; (feature = strsep(&argv[1], ",")) != NULL;) {
		if (remove_feature(feature) < 0) {
			perror(feature);
			return 99;
		}
	}
	execvp(argv[2], argv + 2);
	perror(argv[2]);
	return 99;
}
