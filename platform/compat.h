/*
 * compat.h: what an older glibc, or musl, does not declare.
 *
 * On those systems the top meson.build puts this before every source file, and defines a LACKS_
 * macro for each function that it did not find.
 */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h> /* glibc has LOCK_EX in <fcntl.h> too */
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Calls that are this new have the same number on every architecture. */
#ifndef SYS_openat2
#define SYS_openat2 437
#define SYS_pidfd_getfd 438
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_mount_setattr
#define SYS_mount_setattr 442
#endif
#ifndef SYS_landlock_create_ruleset
#define SYS_landlock_create_ruleset 444
#define SYS_landlock_add_rule 445
#define SYS_landlock_restrict_self 446
#endif

#ifndef __GLIBC__
#define TEMP_FAILURE_RETRY(call)                                                                   \
	({                                                                                         \
		long retried;                                                                      \
		while ((retried = (long)(call)) == -1 && errno == EINTR)                           \
			continue;                                                                  \
		retried;                                                                           \
	})
#define W_EXITCODE(status, signal) ((status) << 8 | (signal))
#define ACCESSPERMS 0777
#define ALLPERMS 07777
#undef getdents64
#define getdents64(fd, entries, size) syscall(SYS_getdents64, fd, entries, size)
#undef dirent64
#define dirent64 dirent

/* musl does not hand a script without a #! line to the shell. */
static inline int execvp_or_shell(const char *program, char *const *argv) {
	size_t count = 1;

	execvp(program, argv);
	if (errno != ENOEXEC)
		return -1;
	while (argv[count] != NULL)
		count++;

	char **words = __builtin_alloca((count + 4) * sizeof(*words));
	words[0] = "sh";
	words[1] = "-c";
	words[2] = "exec \"$0\" \"$@\"";
	words[3] = (char *)program;
	for (size_t i = 1; i <= count; i++)
		words[3 + i] = argv[i];
	return execv("/bin/sh", words);
}
#define execvp execvp_or_shell
#endif

#ifdef LACKS_close_range
static inline int close_range(unsigned first, unsigned last, int flags) {
	return (int)syscall(SYS_close_range, first, last, flags);
}
#endif

#ifdef LACKS_renameat2
#define RENAME_NOREPLACE (1 << 0)
#define RENAME_EXCHANGE (1 << 1)
static inline int renameat2(int from, const char *name, int to, const char *new_name,
			    unsigned flags) {
	return (int)syscall(SYS_renameat2, from, name, to, new_name, flags);
}
#endif

/* musl 1.2.5 has the function, but its structure lacks the mount's id. So ours are renamed. */
#ifdef LACKS_statx
#define statx kernel_statx
#define statx_timestamp kernel_statx_timestamp
#include <linux/stat.h>
#ifndef AT_STATX_DONT_SYNC
#define AT_STATX_DONT_SYNC 0x4000
#endif

static inline int statx(int directory, const char *path, int flags, unsigned mask,
			struct statx *info) {
	return (int)syscall(SYS_statx, directory, path, flags, mask, info);
}
#endif

#ifdef LACKS_mount_setattr
#include <sys/mount.h>
#undef BLOCK_SIZE /* too plain a name to take from every file */
/* Second, since it defines as macros what the other enumerates. */
#include <linux/mount.h>
#ifndef AT_RECURSIVE
#define AT_RECURSIVE 0x8000
#endif
#define open_tree(...) ((int)syscall(SYS_open_tree, __VA_ARGS__))
#define move_mount(...) ((int)syscall(SYS_move_mount, __VA_ARGS__))
#define fsopen(...) ((int)syscall(SYS_fsopen, __VA_ARGS__))
#define fsconfig(...) ((int)syscall(SYS_fsconfig, __VA_ARGS__))
#define fsmount(...) ((int)syscall(SYS_fsmount, __VA_ARGS__))
#define mount_setattr(...) ((int)syscall(SYS_mount_setattr, __VA_ARGS__))
#endif
