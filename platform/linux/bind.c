/* bind.c: making, attaching and detaching mounts, all by descriptor. */
#include "platform/linux/bind.h"

#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"

int mount_clone(int source, const char *name, uint64_t attributes) {
	auto_close int tree = open_tree(source, name,
					OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE |
						AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
	struct mount_attr change = {.attr_set = attributes};

	if (tree < 0 ||
	    mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof(change)) != 0)
		return -1;
	return take_fd(&tree);
}

bool mount_attach(int tree, int target) {
	return tree >= 0 && target >= 0 &&
	       move_mount(tree, "", target, "",
			  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
}

bool mount_bind(int source, const char *name, int target, uint64_t attributes) {
	auto_close int tree = target >= 0 ? mount_clone(source, name, attributes) : -1;

	return mount_attach(tree, target);
}

bool mount_detach(int fd) {
	char self[FD_PATH_SIZE];

	return umount2(path_of_fd(self, fd), MNT_DETACH) == 0;
}

int filesystem_create(const char *type, unsigned attributes, const char *const *options) {
	auto_close int context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0)
		return -1;
	for (; options != NULL && *options != NULL; options += 2)
		if (fsconfig(context, options[1] != NULL ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG,
			     options[0], options[1], 0) != 0)
			return -1;
	if (fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, attributes | MOUNT_ATTR_NOSUID);
}

int filesystem_create_proc(void) {
	unsigned attributes = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC;
	struct statfs outer = {.f_flags = ST_RELATIME};

	/* In a user namespace the kernel insists on the outer one's way with access times. */
	statfs("/proc", &outer);
	if (!(outer.f_flags & ST_RELATIME))
		attributes |=
			outer.f_flags & ST_NOATIME ? MOUNT_ATTR_NOATIME : MOUNT_ATTR_STRICTATIME;
	if (outer.f_flags & ST_NODIRATIME)
		attributes |= MOUNT_ATTR_NODIRATIME;
	return filesystem_create("proc", attributes, NULL);
}

bool explain_proc_failure(struct error *err, int code) {
	error_set(err, code, "cannot mount a fresh /proc (a container may cover parts of its own)");
	return error_cure(err,
			  "uncover it (docker: --security-opt systempaths=unconfined), or accept "
			  "that commands see outer processes: cordon config set "
			  "sandbox.enableWeakerNestedSandbox true");
}
