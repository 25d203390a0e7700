/*
 * layer.c: a host directory that a command can change, while the host's own stays as it is.
 *
 * It is an overlay of these, from the top:
 *   changes  this run's. Two overlays cannot share one, so each run locks a slot of its own
 *   made up  the targets of the mounts below it
 *   blanks   a whiteout for each hidden name, so that the host's file is not even under its cover
 *   kept     earlier runs' changes, moved here as each ended
 *   host
 * Commands can write changes and kept directly too, so no link in them is followed.
 */
#include "platform/linux/layer.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/xattr.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/namespaces.h"

#define OPAQUE "user.overlay.opaque"
#define ORIGIN "user.overlay.origin"

enum { MAX_SLOTS = 256, MAX_SPENT = 256, MAX_DEPTH = 128 };

static int open_directory(int parent, const char *name) {
	return path_open_exact(parent, name, O_RDONLY | O_DIRECTORY);
}

/* Creates what is missing on the way. */
static int make_directory(int parent, const char *path) {
	auto_arena struct arena arena = {0};
	int fd = open_directory(parent, path);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	const char *slash = strrchr(path + 1, '/');
	auto_close int above =
		slash != NULL ? make_directory(parent,
					       arena_strndup(&arena, path, (size_t)(slash - path)))
			      : -1;
	mkdirat(slash != NULL ? above : parent, slash != NULL ? slash + 1 : path, 0755);
	return open_directory(parent, path);
}

static strings list(struct arena *arena, int directory) {
	DIR *stream = fdopendir(open_directory(directory, "."));
	strings names = {0};

	for (struct dirent *entry; stream != NULL && (entry = readdir(stream)) != NULL;)
		if (!path_is_dots(entry->d_name))
			vec_push(arena, &names, arena_strdup(arena, entry->d_name));
	if (stream != NULL)
		closedir(stream);
	return names;
}

static void remove_tree(int parent, const char *name, unsigned depth) {
	auto_arena struct arena arena = {0};

	if (unlinkat(parent, name, 0) == 0 || errno != EISDIR || depth > MAX_DEPTH)
		return;
	auto_close int directory = open_directory(parent, name);
	strings names = list(&arena, directory);
	vec_each (entry, &names)
		remove_tree(directory, *entry, depth + 1);
	unlinkat(parent, name, AT_REMOVEDIR);
}

/* Whether the directory replaces those below it, rather than adding to them. */
static bool is_opaque(int directory) {
	char value = 'n';

	return fgetxattr(directory, OPAQUE, &value, 1) == 1 && value == 'y';
}

/* Moves the upper layer's entries into the lower, so that it alone shows what both did. */
static void merge(int from, int into, unsigned depth) {
	auto_arena struct arena arena = {0};
	strings names = list(&arena, from);

	vec_each (name, &names) {
		auto_close int source = open_directory(from, *name);
		auto_close int target = source >= 0 ? open_directory(into, *name) : -1;

		if (target >= 0 && !is_opaque(source) && depth < MAX_DEPTH) {
			/* Without this mark, whiteouts would be listed where no other layer has it.
			 */
			fsetxattr(target, ORIGIN, "", 0, 0);
			merge(source, target, depth + 1);
			unlinkat(from, *name, AT_REMOVEDIR);
		} else if (renameat(from, *name, into, *name) != 0) {
			/* What stood in the way also hid the host's directory. */
			if (source >= 0)
				fsetxattr(source, OPAQUE, "y", 1, 0);
			remove_tree(into, *name, 0);
			renameat(from, *name, into, *name);
		}
	}
}

/* What a killed run has left in a slot goes to the next one that takes it. */
static int lock_slot(int host, const char *kept) {
	auto_arena struct arena arena = {0};

	for (int number = 0; number < MAX_SLOTS; number++) {
		auto_close int slot =
			make_directory(host, arena_printf(&arena, "%s.runs/%d", kept, number));

		if (slot < 0 || flock(slot, LOCK_EX | LOCK_NB) == 0)
			return take_fd(&slot);
	}
	return -1;
}

static bool add_blank(int blanks, const char *directory, const char *path) {
	auto_arena struct arena arena = {0};

	if (!path_within(path, directory) || text_equal(path, directory))
		return true;
	const char *name = path_join(&arena, ".", path_below(path, directory));
	auto_close int parent = make_directory(blanks, path_parent(&arena, name));
	if (parent < 0)
		return errno == ENOTDIR; /* below another one */
	return mknodat(parent, path_name(path), S_IFCHR, 0) == 0 || errno == EEXIST;
}

static bool add_blanks(int blanks, const struct layout *layout, size_t index) {
	auto_arena struct arena arena = {0};
	const char *directory = layout->mounts.items[index].path;

	vec_each (mount, &layout->mounts)
		if (mount->parent == index && mount->access != ACCESS_READONLY &&
		    !add_blank(blanks, directory, mount->path))
			return false;
	vec_each (mount, &layout->followed)
		if (mount->access == ACCESS_HIDDEN &&
		    !add_blank(blanks, directory, path_real(&arena, mount->path)))
			return false;
	return true;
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
	auto_close int spent = make_directory(slot, "spent");
	struct stat info;

	if (fstatat(work, "work", &info, AT_SYMLINK_NOFOLLOW) == 0 &&
	    renameat(work, "work", spent, arena_printf(&arena, "%ju", (uintmax_t)info.st_ino)) != 0)
		remove_tree(work, "work", 0);
}

static void remove_spent(int slot, uint64_t until) {
	auto_arena struct arena arena = {0};
	auto_close int spent = open_directory(slot, "spent");
	strings names = list(&arena, spent);

	for (size_t left = names.count; left > 0 && (left > MAX_SPENT || now_ms() < until); left--)
		remove_tree(spent, names.items[left - 1], 0);
}

/*
 * With userxattr the kernel follows no redirect, which a command could forge. Without volatile,
 * each unmount would wait for the whole disk to be synced.
 */
static int create_overlay(const char *lower, int slot) {
	auto_arena struct arena arena = {0};
	auto_close int changes = make_directory(slot, "changes");
	auto_close int work = make_directory(slot, "work");

	if (changes < 0 || work < 0)
		return -1;
	set_aside(slot, work);
	return filesystem_create("overlay", MOUNT_ATTR_NODEV,
				 (const char *[]){"lowerdir", lower, "upperdir",
						  name_of(&arena, changes), "workdir",
						  name_of(&arena, work), "index", "off",
						  "userxattr", NULL, "volatile", NULL, NULL});
}

bool layer_mount(struct mounts *mounts, const struct layout *layout, size_t index,
		 const char *made_up) {
	auto_arena struct arena arena = {0};
	const struct mount *mount = &layout->mounts.items[index];
	auto_close int host = path_open_exact(mounts->host, mount->path, O_PATH | O_DIRECTORY);
	auto_close int target = path_open_exact(mounts->root, mount->path, O_PATH);
	auto_close int targets = make_directory(mounts->scratch, made_up);
	auto_close int blanks =
		make_directory(mounts->scratch, arena_printf(&arena, "blanks%zu", index));

	if (host < 0 || target < 0 || targets < 0 || blanks < 0 ||
	    !add_blanks(blanks, layout, index))
		return false;

	auto_close int kept = make_directory(mounts->host, mount->content);
	auto_close int slot = kept >= 0 ? lock_slot(mounts->host, mount->content) : -1;
	const char *ours =
		arena_printf(&arena, "%s:%s", name_of(&arena, targets), name_of(&arena, blanks));
	auto_close int tree =
		create_overlay(arena_printf(&arena, "%s:%s:%s", ours, name_of(&arena, kept),
					    name_of(&arena, host)),
			       slot);
	struct layer layer = {-1, -1};
	if (tree >= 0) {
		layer = (struct layer){take_fd(&kept), take_fd(&slot), now_ms()};
	} else {
		/* NFS and a container's own overlay cannot take changes. Then they last for this
		 * run. */
		auto_close int memory =
			make_directory(mounts->scratch, arena_printf(&arena, "slot%zu", index));

		tree = create_overlay(arena_printf(&arena, "%s:%s", ours, name_of(&arena, host)),
				      memory);
	}
	if (tree < 0) {
		errno = ENOTSUP;
		return false;
	}
	mounts->states[index].layer = memcpy(xcalloc(1, sizeof(layer)), &layer, sizeof(layer));
	return mounts_attach(tree, target);
}

void layer_keep_changes(struct layer *layer) {
	if (layer == NULL || layer->slot < 0)
		return;
	auto_close int changes = open_directory(layer->slot, "changes");

	merge(changes, layer->kept, 0);
	remove_spent(layer->slot, now_ms() + (now_ms() - layer->mounted_at) / 100);
}
