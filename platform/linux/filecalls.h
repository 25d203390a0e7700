/* filecalls.h: the system calls that tracing and staging watch, and where their arguments are. */
#pragma once

#include <string.h>
#include <sys/syscall.h>

#include "platform/sandbox.h"

enum { NO_ARGUMENT = -1, NEVER_FOLLOWS = -2 };

/* From here on a call has one number on every architecture, and libseccomp may lack its name. */
enum { NEWEST_CALLS = 450 };

struct file_call {
	const char *name;
	int number;
	enum file_intent intent; /* FILE_READ: an open, whose flags follow the path */
	int directory, path;	 /* argument positions; without a path, the first is the file */
	int link_flags;		 /* the position of AT_SYMLINK_NOFOLLOW, NEVER_FOLLOWS or 0 */
};

/* A call with two paths has two rows. */
static const struct file_call file_calls[] = {
	{"openat", SYS_openat, FILE_READ, 0, 1},
	{"openat2", SYS_openat2, FILE_READ, 0, 1},
	{"mkdirat", SYS_mkdirat, FILE_CREATE_DIRECTORY, 0, 1},
	{"mknodat", SYS_mknodat, FILE_CREATE, 0, 1},
	{"symlinkat", SYS_symlinkat, FILE_CREATE, 1, 2},
	{"linkat", SYS_linkat, FILE_CREATE, 2, 3},
	{"unlinkat", SYS_unlinkat, FILE_REMOVE, 0, 1},
	{"renameat", SYS_renameat, FILE_REMOVE, 0, 1},
	{"renameat", SYS_renameat, FILE_RENAME_ONTO, 2, 3},
	{"renameat2", SYS_renameat2, FILE_REMOVE, 0, 1},
	{"renameat2", SYS_renameat2, FILE_RENAME_ONTO, 2, 3},
	{"bind", SYS_bind, FILE_CREATE, NO_ARGUMENT, 1},
	{"truncate", SYS_truncate, FILE_WRITE, NO_ARGUMENT, 0},
	{"fchmod", SYS_fchmod, FILE_WRITE, 0, NO_ARGUMENT},
	{"fchmodat", SYS_fchmodat, FILE_WRITE, 0, 1},
	{"fchown", SYS_fchown, FILE_WRITE, 0, NO_ARGUMENT},
	{"fchownat", SYS_fchownat, FILE_WRITE, 0, 1, 4},
	{"utimensat", SYS_utimensat, FILE_WRITE, 0, 1, 3},
	{"setxattr", SYS_setxattr, FILE_WRITE, NO_ARGUMENT, 0},
	{"lsetxattr", SYS_lsetxattr, FILE_WRITE, NO_ARGUMENT, 0, NEVER_FOLLOWS},
	{"fsetxattr", SYS_fsetxattr, FILE_WRITE, 0, NO_ARGUMENT},
	{"removexattr", SYS_removexattr, FILE_WRITE, NO_ARGUMENT, 0},
	{"lremovexattr", SYS_lremovexattr, FILE_WRITE, NO_ARGUMENT, 0, NEVER_FOLLOWS},
	{"fremovexattr", SYS_fremovexattr, FILE_WRITE, 0, NO_ARGUMENT},
	{"fchmodat2", 452, FILE_WRITE, 0, 1, 3},
	{"setxattrat", 463, FILE_WRITE, 0, 1, 2},
	{"removexattrat", 466, FILE_WRITE, 0, 1, 2},
	{"file_setattr", 469, FILE_WRITE, 0, 1, 4},
#ifdef SYS_open /* arm64 has none of the old forms */
	{"open", SYS_open, FILE_READ, NO_ARGUMENT, 0},
	{"creat", SYS_creat, FILE_WRITE_OR_CREATE, NO_ARGUMENT, 0},
	{"mkdir", SYS_mkdir, FILE_CREATE_DIRECTORY, NO_ARGUMENT, 0},
	{"mknod", SYS_mknod, FILE_CREATE, NO_ARGUMENT, 0},
	{"symlink", SYS_symlink, FILE_CREATE, NO_ARGUMENT, 1},
	{"link", SYS_link, FILE_CREATE, NO_ARGUMENT, 1},
	{"unlink", SYS_unlink, FILE_REMOVE, NO_ARGUMENT, 0},
	{"rmdir", SYS_rmdir, FILE_REMOVE, NO_ARGUMENT, 0},
	{"rename", SYS_rename, FILE_REMOVE, NO_ARGUMENT, 0},
	{"rename", SYS_rename, FILE_RENAME_ONTO, NO_ARGUMENT, 1},
	{"chmod", SYS_chmod, FILE_WRITE, NO_ARGUMENT, 0},
	{"chown", SYS_chown, FILE_WRITE, NO_ARGUMENT, 0},
	{"lchown", SYS_lchown, FILE_WRITE, NO_ARGUMENT, 0, NEVER_FOLLOWS},
	{"utime", SYS_utime, FILE_WRITE, NO_ARGUMENT, 0},
	{"utimes", SYS_utimes, FILE_WRITE, NO_ARGUMENT, 0},
	{"futimesat", SYS_futimesat, FILE_WRITE, 0, 1},
#endif
};

static inline bool file_call_renames(const struct file_call *call) {
	return strncmp(call->name, "rename", strlen("rename")) == 0;
}
