/* stamp.c: telling, without reading it, that a file is as it was. */
#include "platform/stamp.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>

#include "platform/base/clock.h"

/* A second change within one tick of the file system's clock would leave the same ctime. */
enum { TWO_KERNEL_TICKS_MS = 20, TWO_SECONDS_MS = 2000 };
enum { ZFS_MAGIC = 0x2fc12fc1, BCACHEFS_MAGIC = 0xca451a4e };

/* The type of a file system where this kernel sets the ctime, and no server or daemon; or 0. */
static uint32_t local_type(int fd) {
	static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
					 F2FS_SUPER_MAGIC, TMPFS_MAGIC,	    OVERLAYFS_SUPER_MAGIC,
					 ZFS_MAGIC,	   BCACHEFS_MAGIC};
	struct statfs system;

	if (fstatfs(fd, &system) != 0)
		return 0;
	for (size_t i = 0; i < COUNT(local); i++)
		if ((uint32_t)system.f_type == local[i])
			return local[i];
	return 0;
}

static bool is_older(struct timespec changed, int64_t ms) {
	struct timespec now;

	clock_gettime(CLOCK_REALTIME_COARSE, &now); /* the clock that stamps files */
	return timespec_ms(now) - timespec_ms(changed) > ms;
}

const char *file_stamp(struct arena *arena, int fd) {
	struct stat info;

	if (fstat(fd, &info) != 0 ||
	    !is_older(info.st_ctim,
		      info.st_ctim.tv_nsec != 0 ? TWO_KERNEL_TICKS_MS : TWO_SECONDS_MS) ||
	    local_type(fd) == 0)
		return NULL;
	return arena_printf(arena, "%ju %ju %jd.%09ld", (uintmax_t)info.st_dev,
			    (uintmax_t)info.st_ino, (intmax_t)info.st_ctime, info.st_ctim.tv_nsec);
}

/*
 * Two kinds of directory change their entries and keep their ctime: an overlay's, with a lower
 * layer, and an encrypted one, whose real names appear when it gets its key.
 */
bool directory_stamp(struct stamper *stamper, int fd, struct directory_stamp *stamp) {
	struct statx info;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_INO | STATX_CTIME, &info) != 0 ||
	    (info.stx_attributes & STATX_ATTR_ENCRYPTED) ||
	    !is_older((struct timespec){info.stx_ctime.tv_sec, info.stx_ctime.tv_nsec},
		      TWO_SECONDS_MS))
		return false;

	dev_t device = makedev(info.stx_dev_major, info.stx_dev_minor);
	if (device != stamper->device) {
		uint32_t type = local_type(fd);

		*stamper = (struct stamper){device, type != 0 && type != OVERLAYFS_SUPER_MAGIC};
	}
	if (stamper->is_reliable)
		*stamp = (struct directory_stamp){device, info.stx_ino, info.stx_ctime.tv_sec,
						  info.stx_ctime.tv_nsec};
	return stamper->is_reliable;
}

bool directory_has_stamp(int base, const char *path, const struct directory_stamp *stamp) {
	struct stat info;

	return stamp->device != 0 && fstatat(base, path, &info, 0) == 0 &&
	       info.st_dev == stamp->device && info.st_ino == stamp->inode &&
	       info.st_ctime == stamp->seconds && info.st_ctim.tv_nsec == stamp->nanoseconds;
}

/* The second at which the machine started, going by today's clock. */
int64_t stamps_epoch(void) {
	struct timespec now;
	struct timespec up;

	clock_gettime(CLOCK_REALTIME, &now);
	clock_gettime(CLOCK_BOOTTIME, &up);
	return now.tv_sec - up.tv_sec - (now.tv_nsec < up.tv_nsec);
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
