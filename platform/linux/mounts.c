/*
 * mounts.c: the sandbox's view of the file system.
 *
 * Another sandbox may be running in the same project, swapping directories for links as we go.
 * So each path is opened without following any link, and mounted by descriptor.
 */
#include "platform/linux/mounts.h"

#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/linux/absent.h"
#include "platform/linux/bind.h"
#include "platform/linux/layer.h"
#include "platform/linux/likeness.h"
#include "platform/linux/mirror.h"
#include "platform/linux/pins.h"
#include "platform/linux/privileges.h"
#include "platform/linux/pseudofs.h"
#include "platform/linux/renamed.h"
#include "platform/linux/staging.h"
#include "platform/linux/stand_in.h"

static int clone_stock(const struct mounts *mounts, const char *name) {
	return open_tree(mounts->stock, name,
			 OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_SYMLINK_NOFOLLOW);
}

bool mounts_bind_stock(const struct mounts *mounts, const char *name, int target) {
	auto_close int tree = clone_stock(mounts, name);

	return mount_attach(tree, target);
}

bool mounts_prepare(struct mounts *mounts, int *proc_code, struct error *err) {
	struct stat info;

	*mounts = (struct mounts){.root = -1, .scratch = -1, .pts = -1, .spared = -1};
	mounts->host = open("/", O_PATH | O_CLOEXEC);
	mounts->proc = filesystem_create_proc();
	*proc_code = mounts->proc < 0 ? errno : 0;
	mounts->pts = filesystem_create("devpts", MOUNT_ATTR_NOEXEC,
					(const char *[]){"mode", "620", "ptmxmode", "666", NULL});
	mounts->scratch = filesystem_create("tmpfs", MOUNT_ATTR_NODEV, NULL);

	if (mounts->pts >= 0 && mounts->scratch >= 0 && fstat(mounts->scratch, &info) == 0 &&
	    absent_prepare(mounts->scratch) && mkdirat(mounts->scratch, "empty", 0755) == 0 &&
	    mknodat(mounts->scratch, "unreadable", S_IFREG, 0) == 0) {
		mounts->scratch_device = info.st_dev;
		return true;
	}
	error_set(err, errno, "cannot create the sandbox's own file systems");
	return error_cure(err, "Cordon needs Linux 5.15 or later, with tmpfs and devpts");
}

static char *scratch_name(struct arena *arena, size_t index) {
	return arena_printf(arena, "%zu", index);
}

static bool needs_target(const struct mounts *mounts, const struct layout *layout,
			 const struct mount *mount) {
	return access_is_made_up(layout->mounts.items[mount->parent].access) ||
	       mounts->states[mount->parent].layer != NULL;
}

/* Creates the mount's name, and the way to it, in the made-up directory above. */
static bool make_up_target(const struct mounts *mounts, const struct layout *layout,
			   const struct mount *mount, mode_t type) {
	auto_arena struct arena arena = {0};
	char *name = path_join(&arena, scratch_name(&arena, mount->parent),
			       path_below(mount->path, layout->mounts.items[mount->parent].path));

	for (char *slash = name; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
		*slash = '\0';
		mkdirat(mounts->scratch, name, 0755);
	}
	/* An index may hold names that no directory can, such as both "a" and "a/b". */
	if (mount->kind == MOUNT_LIKENESS)
		return likeness_create(mounts->scratch, name, mount) ||
		       (errno != ENOSPC && errno != ENOMEM);

	int result;
	if (mount->kind == MOUNT_LINK)
		result = symlinkat(mount->content, mounts->scratch, name);
	else if (S_ISDIR(type))
		result = mkdirat(mounts->scratch, name, 0755);
	else
		result = mknodat(mounts->scratch, name, S_IFREG, 0);
	return result == 0 || errno == EEXIST;
}

static uint64_t attributes_of(enum access access) {
	if (access == ACCESS_WRITABLE || access == ACCESS_PRIVATE)
		return MOUNT_WRITABLE;
	return access == ACCESS_DEVICE ? MOUNT_DEVICE : MOUNT_READONLY;
}

static bool show_host(const struct mounts *mounts, const struct layout *layout,
		      const struct mount *mount) {
	bool made_up = needs_target(mounts, layout, mount);
	bool staged = layout->mounts.items[mount->parent].access == ACCESS_STAGED;
	auto_close int source = path_open_exact(mounts->host, mount->path, O_PATH);
	struct stat shown;
	struct stat covered;

	if (source < 0 || fstat(source, &shown) != 0 ||
	    (made_up && !make_up_target(mounts, layout, mount, shown.st_mode)))
		return false;
	auto_close int target = path_open_exact(mounts->root, mount->path, O_PATH);
	if (target < 0 || fstat(target, &covered) != 0)
		return false;
	if (!made_up && !staged && !same_file(&shown, &covered)) {
		errno = ESTALE;
		return false;
	}
	return mount_bind(source, "", target, attributes_of(mount->access));
}

/* A file of its own is made once, and serves again when the host replaces what it covers. */
static bool cover_file(const struct mounts *mounts, const struct layout *layout,
		       const struct mount *mount, int target) {
	if (mount->access != ACCESS_MASKED && mount->looks.mode == 0)
		return mounts_bind_stock(mounts, "unreadable", target);

	auto_arena struct arena arena = {0};
	const char *name = arena_printf(&arena, "file%td", mount - layout->mounts.items);
	return (faccessat(mounts->scratch, name, F_OK, 0) == 0 ||
		likeness_create(mounts->scratch, name, mount)) &&
	       mounts_bind_stock(mounts, name, target);
}

static bool show_made_up(const struct mounts *mounts, const struct layout *layout, size_t index) {
	auto_arena struct arena arena = {0};
	const struct mount *mount = &layout->mounts.items[index];
	mode_t wanted = mount->access == ACCESS_MASKED ? S_IFREG : S_IFDIR;

	if (mounts->states[mount->parent].layer != NULL && !is_directory(mount->path))
		wanted = S_IFREG;
	if (needs_target(mounts, layout, mount) && !make_up_target(mounts, layout, mount, wanted))
		return false;
	if (mount->kind != MOUNT_RULE)
		return true;

	auto_close int target = path_open_exact(mounts->root, mount->path, O_PATH);
	if (target < 0)
		return false;
	if (!S_ISDIR(fd_type(target)))
		return cover_file(mounts, layout, mount, target);

	const char *name = scratch_name(&arena, index);
	if (mkdirat(mounts->scratch, name, mount->access == ACCESS_PRIVATE ? 01777 : 0755) != 0 &&
	    errno != EEXIST)
		return false;
	if (mount->access == ACCESS_DEVICES && !devices_prepare(mounts, name))
		return false;
	if (!mount_bind(mounts->scratch, name, target, attributes_of(mount->access)))
		return false;
	return mount->access != ACCESS_DEVICES || devices_attach(mounts, mount->path);
}

bool mounts_cover(const struct mounts *mounts, const struct layout *layout,
		  const struct mount *mount, int target) {
	if (mount->stand_in != 0 && stand_in_cover(mounts, layout, mount, target))
		return true;
	if (mount->access == ACCESS_READONLY)
		return mount_bind(target, "", target, MOUNT_READONLY);
	if (S_ISDIR(fd_type(target)))
		return mounts_bind_stock(mounts, "empty", target);
	return cover_file(mounts, layout, mount, target);
}

static bool show_layered(struct mounts *mounts, const struct layout *layout, size_t index) {
	auto_arena struct arena arena = {0};
	const struct mount *mount = &layout->mounts.items[index];

	if (needs_target(mounts, layout, mount) && !show_host(mounts, layout, mount))
		return false;
	return layer_mount(mounts, layout, index, scratch_name(&arena, index));
}

static bool apply_once(struct mounts *mounts, const struct layout *layout, size_t index) {
	const struct mount *mount = &layout->mounts.items[index];

	if (mount->kind == MOUNT_MIRROR)
		return mirror_create(mounts, layout, index);
	if (mount->vacant)
		return absent_cover(mounts, mount->path);
	if (mount->stand_in != 0 && stand_in_show(mounts, layout, mount))
		return true;
	if (mount->hold) {
		if (absent_hold_mount(mounts, mount, &mounts->states[index].hold))
			return true;
		if (errno != EEXIST)
			return false;
	}
	switch (mount->access) {
	case ACCESS_READONLY:
	case ACCESS_WRITABLE:
	case ACCESS_DEVICE:
		return show_host(mounts, layout, mount);
	case ACCESS_LAYERED:
		return show_layered(mounts, layout, index);
	case ACCESS_PROCESSES:
		return proc_attach(mounts, layout, mount->path);
	default:
		return show_made_up(mounts, layout, index);
	}
}

bool mounts_out_of_reach(int root, const char *path) {
	auto_arena struct arena arena = {0};
	auto_close int barrier = -1;
	struct stat info;

	if (errno != EACCES)
		return false;
	while (barrier < 0 && errno == EACCES && strchr(path + 1, '/') != NULL) {
		path = path_parent(&arena, path);
		barrier = path_open_exact(root, path, O_PATH);
	}
	bool foreign = barrier >= 0 && fstat(barrier, &info) == 0 && info.st_uid != geteuid() &&
		       faccessat(barrier, ".", X_OK, AT_EACCESS) != 0;
	errno = EACCES;
	return foreign;
}

bool mounts_explain(struct error *err, const char *path) {
	error_set(err, errno, "cannot set up %s in the sandbox", path);
	if (err->code == ENOSPC)
		return error_cure(err, "deny directories rather than single files, or raise "
				       "fs.mount-max with sysctl");
	if (err->code == EMFILE)
		return error_cure(err, "raise the limit on open files (ulimit -n)");
	return error_cure(err,
			  "if the path was changing, try again; `cordon config` shows the rule");
}

static bool apply(struct mounts *mounts, const struct layout *layout, size_t index,
		  struct error *err) {
	const struct mount *mount = &layout->mounts.items[index];

	if (layout->mounts.items[mount->parent].access == ACCESS_STAGED &&
	    !staging_shows(mounts, mount->path))
		return staging_can_lack(mounts, mount, err);
	if (mount->access == ACCESS_STAGED) {
		if (needs_target(mounts, layout, mount) &&
		    !make_up_target(mounts, layout, mount, file_type(mount->path)))
			return mounts_explain(err, mount->path);
		return staging_mount(mounts, layout, index, err);
	}
	/* The host may be replacing this very file. */
	for (int attempt = 0; attempt < 5; attempt++) {
		if (apply_once(mounts, layout, index))
			return true;
		if (errno != ENOENT && errno != ESTALE)
			break;
	}
	if (errno == ENOENT && !mount->hold && mount->access != ACCESS_DEVICES)
		return true; /* gone since the plan was made: nothing to show or to hide */
	return mounts_out_of_reach(mounts->root, mount->path) || mounts_explain(err, mount->path);
}

static bool is_plainly_hidden(const struct mounts *mounts, const struct layout *layout,
			      const struct mount *mount) {
	return mount->kind == MOUNT_RULE && mount->access == ACCESS_HIDDEN &&
	       mount->looks.mode == 0 && !mount->hold && !needs_target(mounts, layout, mount) &&
	       layout->mounts.items[mount->parent].access != ACCESS_STAGED;
}

/*
 * A glob may hide thousands of files, so those of one directory share the lookup of its path.
 * Returns the index of the first mount that this leaves to apply().
 */
static size_t hide_siblings(const struct mounts *mounts, const struct layout *layout,
			    size_t index) {
	auto_arena struct arena arena = {0};
	const char *parent = path_parent(&arena, layout->mounts.items[index].path);
	auto_close int directory = -1;
	struct stat info;

	for (; index < layout->mounts.count; index++) {
		const struct mount *mount = &layout->mounts.items[index];
		const char *name = path_name(mount->path);

		if (!is_plainly_hidden(mounts, layout, mount) ||
		    !path_within(mount->path, parent) || path_below(mount->path, parent) != name)
			break;
		if (directory < 0)
			directory = path_open_exact(mounts->root, parent, O_PATH);
		if (fstatat(directory, name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
		    !S_ISREG(info.st_mode))
			break;
		auto_close int cover = clone_stock(mounts, "unreadable");
		if (move_mount(cover, "", directory, name, MOVE_MOUNT_F_EMPTY_PATH) != 0)
			break;
	}
	return index;
}

static bool attach_stock(struct mounts *mounts) {
	if (mkdirat(mounts->scratch, "stock", 0700) != 0)
		return false;

	auto_close int place = path_open_exact(mounts->scratch, "stock", O_PATH);
	mounts->stock = mount_clone(mounts->scratch, "", MOUNT_READONLY);
	return mount_attach(mounts->stock, place);
}

bool mounts_build(struct mounts *mounts, const struct layout *layout, struct error *err) {
	bool writable = layout->mounts.items[0].access == ACCESS_WRITABLE;

	mounts->pinned = xcalloc(layout->pins.count + 1, sizeof(*mounts->pinned));
	mounts->states = xcalloc(layout->mounts.count, sizeof(*mounts->states));
	for (size_t i = 0; i < layout->mounts.count; i++)
		mounts->states[i].hold.fd = -1;
	if (layout->stage.work != NULL && !staging_begin(mounts, layout, err))
		return false;
	if (!renamed_open(mounts, layout))
		return mounts_explain(err, "/");

	/*
	 * The new root waits on top of the old one, where lookups that start from the old one do
	 * not see it. The scratch space hides below the new /dev.
	 */
	mounts->root = mount_clone(mounts->host, "", writable ? MOUNT_WRITABLE : MOUNT_READONLY);
	if (!mount_attach(mounts->root, mounts->host))
		return error_set(err, errno, "cannot create the sandbox's root");
	auto_close int hiding_place = path_open_exact(mounts->root, "/dev", O_PATH);
	if (!mount_attach(mounts->scratch, hiding_place) || !attach_stock(mounts))
		return error_set(err, errno, "cannot attach the sandbox's scratch space");

	/* Pins first, so that nothing can be moved from under the mounts that follow. */
	privileges_set(PRIVILEGES_TIDY); /* a command may have closed a directory on the way */
	if (!pins_create(mounts, layout, err))
		return false;
	for (size_t i = 1, next; i < layout->mounts.count; i = next) {
		next = hide_siblings(mounts, layout, i);
		if (next == i && !apply(mounts, layout, next++, err))
			return false;
	}

	fd_close(&mounts->host);
	if (!privileges_set(PRIVILEGES_MOUNT) || fchdir(mounts->root) != 0 ||
	    syscall(SYS_pivot_root, ".", ".") != 0 || umount2(".", MNT_DETACH) != 0 ||
	    chdir("/") != 0)
		return error_set(err, errno, "cannot enter the sandbox's root");
	return true;
}

void mounts_release(struct mounts *mounts, const struct layout *layout) {
	for (size_t i = 0; mounts->states != NULL && i < layout->mounts.count; i++) {
		fd_close(&mounts->states[i].hold.fd);
		mirror_close(mounts->states[i].mirror);
		layer_keep_changes(mounts->states[i].layer);
	}
	staging_end(mounts->staging);
	fd_close(&mounts->host);
	fd_close(&mounts->root);
}
