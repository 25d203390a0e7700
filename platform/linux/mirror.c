/*
 * mirror.c: a read-only directory, rebuilt so that the host cannot uncover a file in it.
 *
 * When the host replaces a file, the kernel drops every mount on it, and the new file shows until
 * the guard has woken. A mirror is a directory of our own, with a bind of each of the host's
 * entries but the hidden ones. Their covers stand on our files, which the host cannot replace.
 */
#include "platform/linux/mirror.h"

#include <string.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/map.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/bind.h"

enum { MAX_MIRRORED_ENTRIES = 2000 }; /* in all of a sandbox's mirrors: each costs a mount */
enum { MOVE_BENEATH = 0x200 };	      /* MOVE_MOUNT_BENEATH, Linux 6.5 */

/* What the layout has at or below an entry. Of several, the last counts. */
enum role {
	ROLE_NONE,
	ROLE_WAY,    /* something restricted */
	ROLE_GRANT,  /* something writable, where the command may be at work */
	ROLE_HIDDEN, /* the entry itself is hidden or masked */
};

struct mirror {
	int source; /* the host's directory */
	int copy;   /* ours, where we can write it */
	int view;   /* ours, as the command sees it */

	struct arena arena;
	struct map roles;    /* by name */
	struct map shown;    /* by name, the identity of the file that our entry stands for */
	struct map withheld; /* files that have had a role, which a new name must not show */
};

static enum role role_for(enum access access, bool is_entry_itself) {
	switch (access) {
	case ACCESS_READONLY:
		return ROLE_NONE;
	case ACCESS_WRITABLE:
	case ACCESS_LAYERED:
	case ACCESS_STAGED:
		return ROLE_GRANT;
	case ACCESS_HIDDEN:
	case ACCESS_MASKED:
		return is_entry_itself ? ROLE_HIDDEN : ROLE_WAY;
	default:
		return ROLE_WAY;
	}
}

static void note_role(struct mirror *mirror, const char *directory, const struct mount *mount) {
	if (!path_within(mount->path, directory) || text_equal(mount->path, directory))
		return;

	const char *below = path_below(mount->path, directory);
	size_t length = strcspn(below, "/");
	enum role role = role_for(mount->access, below[length] == '\0');
	if (role > (uintptr_t)map_get_prefix(&mirror->roles, below, length))
		map_put(&mirror->arena, &mirror->roles,
			arena_strndup(&mirror->arena, below, length), (void *)(uintptr_t)role);
}

static enum role role_of(const struct mirror *mirror, const char *name) {
	return (enum role)(uintptr_t)map_get(&mirror->roles, name);
}

/* Never waits for an automount or a file server. */
static bool look(int directory, const char *name, struct statx *info) {
	return statx(directory, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC,
		     STATX_TYPE | STATX_INO | STATX_NLINK | STATX_BTIME, info) == 0;
}

/* With the time of birth, since a number is used again as soon as its file is gone. */
static const char *identity(struct arena *arena, const struct statx *info) {
	return arena_printf(arena, "%u:%u %llu %lld.%u", info->stx_dev_major, info->stx_dev_minor,
			    info->stx_ino, info->stx_btime.tv_sec, info->stx_btime.tv_nsec);
}

static bool is_withheld(const struct mirror *mirror, const char *name, const struct statx *real) {
	auto_arena struct arena arena = {0};
	enum role role = role_of(mirror, name);

	return role == ROLE_HIDDEN ||
	       (role == ROLE_NONE && map_get(&mirror->withheld, identity(&arena, real)) != NULL);
}

static const char *link_text(struct arena *arena, int directory, const char *name) {
	return path_link_text_at(arena, directory, name) ?: "";
}

static int open_entry(const struct mirror *mirror, const char *name) {
	return path_open_exact(mirror->view, name, O_PATH | O_NOFOLLOW);
}

static int clone_entry(const struct mirror *mirror, const char *name) {
	return open_tree(mirror->source, name,
			 OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW |
				 AT_NO_AUTOMOUNT);
}

static void note_shown(struct mirror *mirror, const char *name, const struct statx *real) {
	map_put(&mirror->arena, &mirror->shown, arena_strdup(&mirror->arena, name),
		(void *)identity(&mirror->arena, real));
}

static bool add_entry(struct mirror *mirror, const char *name) {
	auto_arena struct arena arena = {0};
	struct statx real;

	if (!look(mirror->source, name, &real))
		return true;
	bool hidden = role_of(mirror, name) == ROLE_HIDDEN;
	if (S_ISLNK(real.stx_mode) && !hidden)
		return symlinkat(link_text(&arena, mirror->source, name), mirror->copy, name) == 0;
	if ((S_ISDIR(real.stx_mode) ? mkdirat(mirror->copy, name, 0755)
				    : mknodat(mirror->copy, name, S_IFREG, 0)) != 0)
		return false;
	note_shown(mirror, name, &real);
	if (is_withheld(mirror, name, &real))
		return true;

	auto_close int tree = clone_entry(mirror, name);
	return (tree >= 0 &&
		move_mount(tree, "", mirror->view, name, MOVE_MOUNT_F_EMPTY_PATH) == 0) ||
	       errno == ENOENT;
}

static bool detach_entry(const struct mirror *mirror, const char *name) {
	auto_close int top = open_entry(mirror, name);

	return top >= 0 && mount_detach(top);
}

/* So that a reader finds the old file or the new one, and never none. */
static bool swap_entry(const struct mirror *mirror, const char *name) {
	auto_close int tree = clone_entry(mirror, name);
	auto_close int top = open_entry(mirror, name);

	return move_mount(tree, "", top, "",
			  MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH | MOVE_BENEATH) == 0 &&
	       mount_detach(top);
}

static bool is_current(const struct mirror *mirror, const char *name, const struct statx *shown,
		       const struct statx *real) {
	auto_arena struct arena arena = {0};

	if (S_ISLNK(shown->stx_mode))
		return text_equal(link_text(&arena, mirror->source, name),
				  link_text(&arena, mirror->copy, name));
	/* Not by what shows there, which may be a cover or another mirror on top of our bind. */
	return text_equal(map_get(&mirror->shown, name) ?: "", identity(&arena, real));
}

/* Brings an entry of ours up to date, or removes it. */
static void revise_entry(struct mirror *mirror, const char *name) {
	enum role role = role_of(mirror, name);
	struct statx shown;
	struct statx real;

	if (role == ROLE_HIDDEN || !look(mirror->view, name, &shown) ||
	    (role == ROLE_GRANT && shown.stx_nlink > 0))
		return;
	bool exists = look(mirror->source, name, &real);
	if (exists && is_current(mirror, name, &shown, &real))
		return;
	if (exists && S_ISREG(real.stx_mode) && !is_withheld(mirror, name, &real) &&
	    swap_entry(mirror, name)) {
		note_shown(mirror, name, &real);
		return;
	}
	while (detach_entry(mirror, name))
		continue;
	unlinkat(mirror->copy, name, S_ISDIR(shown.stx_mode) ? AT_REMOVEDIR : 0);
}

static void note_withheld(struct mirror *mirror, const strings *names) {
	auto_arena struct arena arena = {0};
	struct statx real;

	vec_each (name, names)
		if (role_of(mirror, *name) != ROLE_NONE && look(mirror->source, *name, &real))
			map_mark(&mirror->arena, &mirror->withheld, identity(&arena, &real));
}

/* What cannot be added stays out of sight, until the next change gives it another try. */
void mirror_update(struct mirror *mirror) {
	auto_arena struct arena arena = {0};
	strings ours = directory_list(&arena, mirror->copy);
	strings theirs = directory_list(&arena, mirror->source);
	struct statx shown;

	note_withheld(mirror, &theirs);
	vec_each (name, &ours)
		revise_entry(mirror, *name);
	vec_each (name, &theirs)
		if (!look(mirror->copy, *name, &shown))
			add_entry(mirror, *name);
}

static bool mount_copy(struct mirror *mirror, const struct mounts *mounts, const char *name) {
	struct stat info;

	if (fstat(mirror->source, &info) != 0 ||
	    mkdirat(mounts->scratch, name, info.st_mode & ACCESSPERMS) != 0)
		return false;
	mirror->copy = path_open_exact(mounts->scratch, name, O_PATH);
	mirror->view = mount_clone(mounts->scratch, name, MOUNT_READONLY);
	return mirror->copy >= 0 && mount_attach(mirror->view, mirror->source);
}

bool mirror_create(struct mounts *mounts, const struct layout *layout, size_t index) {
	auto_arena struct arena arena = {0};
	const char *path = layout->mounts.items[index].path;
	auto_close int source = directory_open(mounts->root, path);
	strings names = source >= 0 ? directory_list(&arena, source) : (strings){0};

	if (names.count == 0 || mounts->mirrored_entries + names.count > MAX_MIRRORED_ENTRIES)
		return true;
	mounts->mirrored_entries += names.count;

	struct mirror *mirror = xcalloc(1, sizeof(*mirror));
	*mirror = (struct mirror){take_fd(&source), -1, -1};
	mounts->states[index].mirror = mirror;
	vec_each (mount, &layout->mounts)
		note_role(mirror, path, mount);
	vec_each (mount, &layout->followed)
		if (file_type(mount->path) == 0)
			note_role(mirror, path, mount);
	note_withheld(mirror, &names);
	if (!mount_copy(mirror, mounts, arena_printf(&arena, "mirror%zu", index)))
		return false;
	vec_each (name, &names)
		if (!add_entry(mirror, *name))
			return false;
	return true;
}

int mirror_source(const struct mirror *mirror) {
	return mirror->source;
}

void mirror_close(struct mirror *mirror) {
	if (mirror == NULL)
		return;
	fd_close(&mirror->source);
	fd_close(&mirror->copy);
	fd_close(&mirror->view);
}
