/*
 * landlock.c: a second lock on writes. A read-only mount stops neither a write to a FIFO nor
 * reopening an inherited descriptor through /proc.
 */
#include "platform/linux/landlock.h"

#include <linux/landlock.h>
#include <sys/syscall.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"

/* Newer than the oldest headers we build with. */
enum { ACCESS_REFER = 1 << 13, ACCESS_TRUNCATE = 1 << 14 };

enum {
	CHANGE_DIRECTORY = LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE |
			   LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR |
			   LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
			   LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
			   LANDLOCK_ACCESS_FS_MAKE_SYM | ACCESS_REFER,
};

/* 0 if the kernel has no Landlock that lets files move between directories. */
static int landlock_version(void) {
	long version =
		syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);

	return version >= 2 ? (int)version : 0;
}

static bool allow(int ruleset, int fd, uint64_t change_file) {
	struct landlock_path_beneath_attr rule = {.allowed_access = change_file, .parent_fd = fd};
	struct stat info;

	if (fstat(fd, &info) == 0 && S_ISDIR(info.st_mode))
		rule.allowed_access |= CHANGE_DIRECTORY;
	return syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool landlock_prepare(const struct layout *layout, const int *inherited, size_t count, int *ruleset,
		      struct error *err) {
	/* Landlock forbids mounting, which is the point of a nested sandbox. */
	int version = layout->switches->nested_namespaces ? 0 : landlock_version();
	uint64_t change_file = LANDLOCK_ACCESS_FS_WRITE_FILE | (version >= 3 ? ACCESS_TRUNCATE : 0);
	struct landlock_ruleset_attr handled = {.handled_access_fs =
							change_file | CHANGE_DIRECTORY};

	*ruleset = -1;
	if (version == 0)
		return true;
	*ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	if (*ruleset < 0)
		return error_set(err, errno, "cannot create a Landlock ruleset");

	vec_each (mount, &layout->mounts) {
		if (mount->access != ACCESS_WRITABLE && mount->access != ACCESS_PRIVATE &&
		    mount->access != ACCESS_LAYERED && mount->access != ACCESS_STAGED &&
		    mount->access != ACCESS_DEVICES && mount->access != ACCESS_PROCESSES)
			continue;
		auto_close int fd = path_open_exact(AT_FDCWD, mount->path, O_PATH);
		if (fd >= 0 && !allow(*ruleset, fd, change_file))
			return error_set(err, errno, "cannot tell Landlock about %s", mount->path);
	}
	/* For "> /dev/stdout". Pipes and sockets need no rule and take none. */
	for (size_t i = 0; i < count; i++)
		if ((fcntl(inherited[i], F_GETFL) & O_ACCMODE) != O_RDONLY)
			allow(*ruleset, inherited[i], change_file);
	return true;
}

bool landlock_enforce(int ruleset) {
	return ruleset < 0 || syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}
