/* overlayfs.c: creating overlays, for layers and stages. */
#include "platform/linux/overlayfs.h"

#include <stdio.h>
#include <sys/mount.h>
#include <sys/xattr.h>

#include "platform/base/clock.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/linux/bind.h"
#include "platform/overlay.h"
#include "platform/tree.h"

enum { MAX_SPENT = 256 };

bool overlay_is_whiteout(const struct stat *entry) {
	return S_ISCHR(entry->st_mode) && entry->st_rdev == 0;
}

bool overlay_is_opaque(int directory) {
	char value = 'n';

	return fgetxattr(directory, OVERLAY_OPAQUE, &value, 1) == 1 && value == 'y';
}

bool overlay_is_copy(int directory, const char *name) {
	auto_arena struct arena arena = {0};
	char self[FD_PATH_SIZE];

	return lgetxattr(path_join(&arena, path_of_fd(self, directory), name), OVERLAY_ORIGIN, NULL,
			 0) >= 0;
}

bool overlay_make_whiteout(int directory, const char *name) {
	return mknodat(directory, name, S_IFCHR, 0) == 0;
}

bool overlay_clear_opaque(int directory) {
	return fremovexattr(directory, OVERLAY_OPAQUE) == 0 || errno == ENODATA;
}

static const char *name_of(struct arena *arena, int fd) {
	char self[FD_PATH_SIZE];

	return arena_strdup(arena, path_of_fd(self, fd));
}

/*
 * Each mount leaves directories in work that stop the next one. Freeing their blocks can take a
 * third of a short run's time, so they wait in "spent" for a longer run.
 */
static void set_aside(int slot, int work) {
	auto_arena struct arena arena = {0};
	auto_close int spent = directory_make(slot, "spent");
	struct stat info;

	if (fstatat(work, "work", &info, AT_SYMLINK_NOFOLLOW) == 0 &&
	    renameat(work, "work", spent, arena_printf(&arena, "%ju", (uintmax_t)info.st_ino)) != 0)
		tree_remove_at(work, "work");
}

void overlay_tidy(int slot, uint64_t mounted_at) {
	auto_arena struct arena arena = {0};
	auto_close int spent = directory_open(slot, "spent");
	strings names = directory_list(&arena, spent);
	uint64_t until = now_ms() + (now_ms() - mounted_at) / 100;

	for (size_t left = names.count; left > 0 && (left > MAX_SPENT || now_ms() < until); left--)
		tree_remove_at(spent, names.items[left - 1]);
}

/*
 * With userxattr the kernel follows no redirect, which a command could forge. It allows the lower
 * directories to change between mounts only without index and xino. Without volatile, each unmount
 * would wait for the whole disk to be synced.
 */
int overlay_create(const int *lower, int upper, int slot, unsigned attributes) {
	auto_arena struct arena arena = {0};
	auto_close int work = directory_make(slot, "work");
	strings names = {0};

	if (upper < 0 || work < 0)
		return -1;
	for (; *lower >= 0; lower++)
		vec_push(&arena, &names, name_of(&arena, *lower));
	set_aside(slot, work);
	return filesystem_create(
		"overlay", attributes | MOUNT_ATTR_NODEV,
		(const char *[]){"lowerdir", strings_join(&arena, &names, ":"), "upperdir",
				 name_of(&arena, upper), "workdir", name_of(&arena, work), "index",
				 "off", "xino", "off", "userxattr", NULL, "volatile", NULL, NULL});
}
