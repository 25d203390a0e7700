/*
 * staging.c: showing the host's trees with every write held in a stage.
 *
 * A tree is an overlay of the stage's directory for it, the backdrop, and the host's directory.
 * But in a user namespace the kernel takes no directory with a mount below it for a layer. Such a
 * one is staged in pieces: an overlay of the backdrop alone, which gets copies of its files, and an
 * overlay of its own on each subdirectory. That cannot be renamed, so small ones are copied too.
 */
#include "platform/linux/staging.h"

#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "platform/base/clock.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/map.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/backdrop.h"
#include "platform/linux/bind.h"
#include "platform/linux/overlayfs.h"
#include "platform/linux/pins.h"
#include "platform/mount_points.h"
#include "platform/overlay.h"

enum { MAX_REPORTS = 16 };

struct staging {
	struct arena arena;
	int work;
	unsigned slots; /* of work, one for each overlay */
	uint64_t began;
	struct map mounted;	 /* the host's mount points, and all above them */
	struct map above_mounts; /* the directories that have one of the host's mounts below */
	strings unstaged;	 /* read-only here, though the host's are not */
};

struct piece {
	const char *path;
	int tree;
};

/* One staged mount of the layout. */
struct staged_tree {
	struct arena arena;
	struct mounts *mounts;
	const char *directory; /* where the command starts */
	int changes;
	struct backdrop backdrop;
	struct map covered;	  /* the paths of the mounts below it */
	VEC(struct piece) pieces; /* each after those below it */
};

static bool find_mounts(struct staging *staging) {
	auto_arena struct arena arena = {0};
	strings points = mount_points(&arena);

	vec_each (point, &points) {
		char *path = arena_strdup(&arena, *point);

		map_mark(&staging->arena, &staging->mounted, path);
		for (char *slash; (slash = strrchr(path, '/')) != NULL;) {
			*slash = '\0';
			if (!map_mark(&staging->arena, &staging->above_mounts, path))
				break;
			map_mark(&staging->arena, &staging->mounted, path);
		}
	}
	return points.count > 0;
}

static bool cure_by_moving(struct error *err) {
	return error_cure(err,
			  "a stage needs Linux 5.15 or later with overlayfs, and XDG_STATE_HOME "
			  "on a local disk (ext4, XFS, btrfs), not on NFS or an overlay");
}

/* Without attributes, the kernel would mount an overlay and then fail to replace directories. */
static bool can_keep_changes(int directory) {
	struct statfs system;

	return fstatfs(directory, &system) == 0 && system.f_type != OVERLAYFS_SUPER_MAGIC &&
	       system.f_type != NFS_SUPER_MAGIC &&
	       (fsetxattr(directory, "user.cordon", "", 0, 0) == 0 || errno != ENOTSUP);
}

bool staging_begin(struct mounts *mounts, const struct layout *layout, struct error *err) {
	struct staging *staging = xcalloc(1, sizeof(*staging));

	mounts->staging = staging;
	staging->began = now_ms();
	staging->work = directory_make(mounts->host, layout->stage.work);
	if (staging->work < 0 || flock(staging->work, LOCK_EX | LOCK_NB) != 0 ||
	    !find_mounts(staging)) {
		error_set(err, errno, "cannot stage writes in %s", layout->stage.work);
		return cure_by_moving(err);
	}
	if (can_keep_changes(staging->work))
		return true;
	error_set(err, 0,
		  "cannot stage writes: the file system of %s cannot keep an overlay's changes",
		  layout->stage.work);
	return cure_by_moving(err);
}

/*
 * The stage's directory for path, created if need be. Sets *replaced if it hides the host's. Fails
 * with ENOTDIR or ELOOP if the stage has something else there, or nothing.
 */
static int open_upper(const struct staged_tree *tree, const char *path, bool *replaced) {
	auto_arena struct arena arena = {0};
	struct stat host;

	if (text_equal(path, "/"))
		return directory_open(tree->changes, ".");

	auto_close int parent = open_upper(tree, path_parent(&arena, path), replaced);
	if (parent < 0)
		return -1;
	int fd = directory_open(parent, path_name(path));
	if (fd >= 0) {
		*replaced |= overlay_is_opaque(fd);
	} else if (errno == ENOENT && *replaced) {
		errno = ENOTDIR;
	} else if (errno == ENOENT && lstat(path, &host) == 0 &&
		   mkdirat(parent, path_name(path), S_IRWXU) == 0 &&
		   (fd = directory_open(parent, path_name(path))) >= 0) {
		fchmod(fd, backdrop_mode(path, &host));
	}
	return fd;
}

/* host is -1 for an overlay of the backdrop alone. */
static int create_overlay(struct staged_tree *tree, const char *path, int upper, int host,
			  unsigned attributes) {
	struct staging *staging = tree->mounts->staging;
	auto_close int slot =
		directory_make(staging->work, arena_printf(&tree->arena, "%u", staging->slots++));
	auto_close int backdrop = directory_open(tree->backdrop.root, path);

	if (slot < 0 || backdrop < 0)
		return -1;
	auto_close int overlay =
		overlay_create((int[]){backdrop, host, -1}, upper, slot, attributes);
	struct statvfs mount;
	if (overlay < 0 || fstatvfs(overlay, &mount) != 0)
		return -1;
	/* The kernel makes it read-only if it cannot fill its work directory. */
	errno = ENOSPC;
	return (mount.f_flag & ST_RDONLY) && !(attributes & MOUNT_ATTR_RDONLY) ? -1
									       : take_fd(&overlay);
}

static bool add_piece(struct staged_tree *tree, const char *path, int fd) {
	if (fd >= 0)
		vec_push(&tree->arena, &tree->pieces, (struct piece){path, fd});
	return fd >= 0;
}

static bool add_read_only(struct staged_tree *tree, const char *path) {
	auto_close int source = path_open_exact(tree->mounts->host, path, O_PATH);

	return source >= 0 && add_piece(tree, path, mount_clone(source, "", MOUNT_READONLY));
}

static bool is_read_only(const char *path) {
	struct statvfs mount;

	return statvfs(path, &mount) == 0 && (mount.f_flag & ST_RDONLY);
}

static bool has_staged(const struct staged_tree *tree, const char *path) {
	auto_close int fd = path_open_exact(tree->changes, path, O_PATH | O_NOFOLLOW);

	return fd >= 0;
}

static bool add_directory(struct staged_tree *tree, const char *path);

/* What can be neither copied nor overlaid is shown read-only. */
static bool add_entry(struct staged_tree *tree, const char *path) {
	struct staging *staging = tree->mounts->staging;
	mode_t type = file_type(path);

	if (type == 0 || map_get(&tree->covered, path) != NULL)
		return true;
	if (S_ISDIR(type)) {
		if (map_get(&staging->mounted, path) == NULL &&
		    backdrop_add_if_small(&tree->backdrop, path))
			return true;
		if (add_directory(tree, path) || errno == ENOTDIR || errno == ELOOP)
			return true;
		if (path_within(tree->directory, path))
			return false;
	} else if (has_staged(tree, path) ||
		   ((S_ISLNK(type) || (S_ISREG(type) && !is_read_only(path))) &&
		    (backdrop_add(&tree->backdrop, path, true) || errno == EEXIST))) {
		return true;
	}
	if (errno == ENOSPC || errno == EDQUOT || errno == ENOMEM || errno == EMFILE)
		return false;
	if ((S_ISDIR(type) || S_ISREG(type)) && access(path, W_OK) == 0)
		vec_push(&staging->arena, &staging->unstaged, arena_strdup(&staging->arena, path));
	backdrop_add(&tree->backdrop, path, false);
	return add_read_only(tree, path) || errno == ENOENT || errno == EACCES;
}

static bool add_directory(struct staged_tree *tree, const char *path) {
	auto_close int host = path_open_exact(tree->mounts->host, path, O_PATH | O_DIRECTORY);
	bool whole = map_get(&tree->mounts->staging->above_mounts, path) == NULL;
	bool replaced = false;
	struct statvfs mount;

	if (host < 0 || fstatvfs(host, &mount) != 0 || !backdrop_add(&tree->backdrop, path, false))
		return false;
	if (whole && (mount.f_flag & ST_RDONLY))
		return add_read_only(tree, path);

	auto_close int upper = open_upper(tree, path, &replaced);
	if (upper < 0)
		return false;
	if (!whole && !replaced) {
		strings names = directory_list(&tree->arena, host);

		vec_each (name, &names)
			if (!add_entry(tree, path_join(&tree->arena, path, *name)))
				return false;
	}
	return add_piece(
		tree, path,
		create_overlay(tree, path, upper, whole && !replaced ? host : -1,
			       (mount.f_flag & ST_NOEXEC ? MOUNT_ATTR_NOEXEC : 0) |
				       (mount.f_flag & ST_RDONLY ? MOUNT_ATTR_RDONLY : 0)));
}

/* Only a directory can be overlaid, so the file comes from an overlay that shows nowhere. */
static bool add_file(struct staged_tree *tree, const char *path) {
	const char *parent = path_parent(&tree->arena, path);
	const char *aside = arena_printf(&tree->arena, "aside%u", tree->mounts->staging->slots);

	if (!S_ISREG(file_type(path)) || is_read_only(path))
		return add_read_only(tree, path);
	if (!backdrop_add(&tree->backdrop, path, true))
		return false;

	auto_close int upper = open_upper(tree, parent, &(bool){false});
	auto_close int overlay = upper >= 0 ? create_overlay(tree, parent, upper, -1, 0) : -1;
	auto_close int place = overlay >= 0 ? directory_make(tree->mounts->scratch, aside) : -1;
	if (!mount_attach(overlay, place))
		return false;
	auto_close int file = path_open_exact(overlay, path_name(path), O_PATH);
	return file >= 0 && add_piece(tree, path, mount_clone(file, "", MOUNT_WRITABLE));
}

static bool attach_pieces(const struct staged_tree *tree) {
	for (size_t left = tree->pieces.count; left > 0; left--) {
		const struct piece *piece = &tree->pieces.items[left - 1];
		auto_close int target = path_open_exact(tree->mounts->root, piece->path, O_PATH);

		if (!mount_attach(piece->tree, target))
			return false;
	}
	return true;
}

static bool pin_all(struct mounts *mounts, const struct layout *layout, size_t index) {
	vec_each (pin, &layout->pins) {
		auto_close int target =
			pin->root == index
				? path_open_exact(mounts->root, pin->path, O_PATH | O_NOFOLLOW)
				: -1;
		struct stat info;

		if (target < 0)
			continue;
		if (fstat(target, &info) != 0 || !pins_add(mounts, target, path_name(pin->path)))
			return false;
		mounts->pinned[pin - layout->pins.items] = info.st_ino;
	}
	return true;
}

static bool build(struct staged_tree *tree, const struct layout *layout, size_t index) {
	const char *root = layout->mounts.items[index].path;

	vec_each (mount, &layout->mounts)
		if (mount->parent == index)
			map_mark(&tree->arena, &tree->covered, mount->path);
	return tree->changes >= 0 && tree->backdrop.root >= 0 &&
	       backdrop_prepare(&tree->backdrop, layout, index) &&
	       (is_directory(root) ? add_directory(tree, root) : add_file(tree, root)) &&
	       attach_pieces(tree) && pin_all(tree->mounts, layout, index);
}

static bool explain(struct error *err, const char *path) {
	if (errno == ENOTDIR || errno == ELOOP) {
		error_set(err, 0, "an earlier command has removed or replaced %s in this stage",
			  path);
		return error_cure(err,
				  "apply or discard that with `cordon changes`, or name another "
				  "stage with --stage=NAME");
	}
	error_set(err, errno, "cannot stage the writes to %s", path);
	if (err->code == EFBIG)
		return error_cure(err, "grant its directory instead of the file");
	if (err->code == ENOSPC || err->code == EDQUOT || err->code == EMFILE)
		return error_cure(err, "check the free space in XDG_STATE_HOME, and ulimit -n");
	return cure_by_moving(err);
}

bool staging_mount(struct mounts *mounts, const struct layout *layout, size_t index,
		   struct error *err) {
	const struct mount *mount = &layout->mounts.items[index];
	struct staged_tree tree = {.mounts = mounts, .directory = layout->stage.directory};

	tree.changes = directory_make(mounts->host, mount->content);
	tree.backdrop.root =
		directory_make(mounts->scratch, arena_printf(&tree.arena, "backdrop%zu", index));
	bool built = build(&tree, layout, index) || explain(err, mount->path);

	vec_each (piece, &tree.pieces)
		fd_close(&piece->tree);
	fd_close(&tree.changes);
	fd_close(&tree.backdrop.root);
	arena_free(&tree.arena);
	return built;
}

bool staging_shows(const struct mounts *mounts, const char *path) {
	auto_close int fd = path_open_exact(mounts->root, path, O_PATH);

	return fd >= 0 || (errno != ENOENT && errno != ENOTDIR && errno != ELOOP);
}

static bool could_be_created(const struct mounts *mounts, const char *path) {
	auto_arena struct arena arena = {0};

	while (!staging_shows(mounts, path))
		path = path_parent(&arena, path);

	auto_close int nearest = path_open_exact(mounts->root, path, O_PATH);
	return !on_read_only_mount(nearest);
}

/* Nothing of the host's shows there. But a command must not create a path that it may not write. */
bool staging_can_lack(const struct mounts *mounts, const struct mount *mount, struct error *err) {
	bool denied =
		mount->vacant || (mount->access == ACCESS_READONLY && file_type(mount->path) != 0);

	if (!denied || !could_be_created(mounts, mount->path))
		return true;
	errno = ENOTDIR;
	return explain(err, mount->path);
}

void staging_report(const struct staging *staging, struct outbox *outbox) {
	for (size_t i = 0; staging != NULL && i < staging->unstaged.count && i < MAX_REPORTS; i++)
		outbox_report(outbox, SANDBOX_NOT_STAGED, staging->unstaged.items[i], 0);
}

void staging_end(struct staging *staging) {
	for (unsigned i = 0; staging != NULL && i < staging->slots; i++) {
		auto_close int slot =
			directory_open(staging->work, arena_printf(&staging->arena, "%u", i));

		overlay_tidy(slot, staging->began);
	}
}
