/*
 * foreign.c: finding what a staged command may write, but has another owner or group.
 *
 * The sandbox must know of it beforehand, yet a start must not take longer in a larger tree. So we
 * look only at the entries nearest to each tree's top, and go on below the foreign directories
 * among them, since a group is handed down.
 */
#include "engine/policy/foreign.h"

#include <dirent.h>
#include <unistd.h>

#include "engine/policy/staged.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"

enum { NEAREST_IN_GRANT = 512, NEAREST_IN_HOME = 128, MAX_DIRECTORIES = 100000 };

struct search {
	struct paths *paths;
	strings found;
	struct map seen;
	bool any;
};

static bool is_foreign_but_writable(const char *path, const struct stat *info) {
	if (info->st_uid == geteuid())
		return info->st_gid != getegid();
	/* The bits too, since root has no more rights than those in the sandbox. */
	return !S_ISLNK(info->st_mode) && (info->st_mode & (S_IWGRP | S_IWOTH)) &&
	       access(path, W_OK) == 0;
}

static bool may_enter(struct search *search, const char *path) {
	return paths_state(search->paths, path).access == ACCESS_STAGED &&
	       map_mark(&search->paths->arena, &search->seen, path);
}

static void take_all(struct search *search, const char *directory, dev_t device) {
	struct arena *arena = &search->paths->arena;
	strings names = directory_subdirectories(arena, directory);
	struct stat info;

	vec_push(arena, &search->found, directory);
	vec_each (name, &names) {
		const char *path = path_join(arena, directory, *name);

		if (search->found.count < MAX_DIRECTORIES && lstat(path, &info) == 0 &&
		    S_ISDIR(info.st_mode) && info.st_dev == device &&
		    is_foreign_but_writable(path, &info) && may_enter(search, path))
			take_all(search, path, device);
	}
}

static void look_at(struct search *search, strings *queue, const char *path, dev_t device) {
	struct stat info;

	if (lstat(path, &info) != 0)
		return;

	bool foreign = is_foreign_but_writable(path, &info);
	search->any |= foreign;
	/* Another file system may be slow to answer. */
	if (!S_ISDIR(info.st_mode) || (info.st_dev != device && !foreign) ||
	    !may_enter(search, path))
		return;
	if (foreign)
		take_all(search, path, info.st_dev);
	else
		vec_push(&search->paths->arena, queue, path);
}

static void look_near(struct search *search, const char *top, unsigned budget) {
	struct arena *arena = &search->paths->arena;
	strings queue = {0};
	struct stat info;

	if (lstat(top, &info) != 0)
		return;
	if (may_enter(search, top))
		vec_push(arena, &queue, top);
	for (size_t i = 0; i < queue.count && budget > 0; i++) {
		DIR *listing = opendir(queue.items[i]);

		if (listing == NULL)
			continue;
		for (struct dirent *entry; budget > 0 && (entry = readdir(listing)) != NULL;
		     budget--)
			if (!path_is_dots(entry->d_name))
				look_at(search, &queue,
					path_join(arena, queue.items[i], entry->d_name),
					info.st_dev);
		closedir(listing);
	}
}

strings paths_find_foreign(struct paths *paths, bool *any) {
	strings roots = paths_staged_roots(&paths->arena, paths);
	struct search search = {paths};

	vec_each (root, &roots) {
		bool granted = paths_state(paths, *root).granted != NULL;

		look_near(&search, *root, granted ? NEAREST_IN_GRANT : NEAREST_IN_HOME);
		/* The way from the home directory to a grant may be foreign too. */
		if (granted && is_directory(*root))
			vec_push(&paths->arena, &search.found, *root);
	}
	*any = search.any;
	return search.found;
}
