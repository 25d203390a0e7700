/* stamp.c: telling, without reading it, that a file is as it was. */
#include "platform/stamp.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>

#include "platform/base/fd.h"

enum { KERNEL_TICK_MS = 10, WHOLE_SECONDS_TICK_MS = 1000 };
enum { ZFS_MAGIC = 0x2fc12fc1, BCACHEFS_MAGIC = 0xca451a4e };

/* Where this kernel sets the ctime, and no server or daemon has a say. */
static bool is_local(int fd) {
	static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
					 F2FS_SUPER_MAGIC, TMPFS_MAGIC,	    OVERLAYFS_SUPER_MAGIC,
					 ZFS_MAGIC,	   BCACHEFS_MAGIC};
	struct statfs system;

	if (fstatfs(fd, &system) != 0)
		return false;
	for (size_t i = 0; i < COUNT(local); i++)
		if ((uint32_t)system.f_type == local[i])
			return true;
	return false;
}

/* A second change within one tick of the file system's clock would leave the same ctime. */
static bool has_settled(struct timespec changed) {
	int64_t tick_ms = changed.tv_nsec != 0 ? KERNEL_TICK_MS : WHOLE_SECONDS_TICK_MS;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME_COARSE, &now); /* the clock that stamps files */
	return timespec_ms(now) - timespec_ms(changed) > 2 * tick_ms;
}

const char *file_stamp(struct arena *arena, int fd) {
	struct stat info;

	if (fstat(fd, &info) != 0 || !has_settled(info.st_ctim) || !is_local(fd))
		return NULL;
	return arena_printf(arena, "%ju %ju %jd.%09ld", (uintmax_t)info.st_dev,
			    (uintmax_t)info.st_ino, (intmax_t)info.st_ctime, info.st_ctim.tv_nsec);
}

/* An inode's number is used again at once, so its time of birth counts too, where there is one. */
const char *file_identity(struct arena *arena, const char *path) {
	struct statx info = {0};

	if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &info) != 0)
		return NULL;
	if (!(info.stx_mask & STATX_BTIME))
		return "unknown"; /* nor need the number last, as on FUSE */
	return arena_printf(arena, "%ju %jd.%09u", (uintmax_t)info.stx_ino,
			    (intmax_t)info.stx_btime.tv_sec, info.stx_btime.tv_nsec);
}
