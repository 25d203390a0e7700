/* unprotected.c: naming what changed in the paths that cordon.unprotect opens. */
#include "engine/run/report/unprotected.h"

#include <unistd.h>

#include "platform/base/directory.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_LOOKS = 20000 };

static void add(struct arena *arena, struct inventory *inventory, const char *path,
		size_t *budget) {
	struct stat info;

	if (*budget == 0 || lstat(path, &info) != 0) {
		inventory->incomplete |= *budget == 0 || errno != ENOENT;
		return;
	}
	--*budget;
	if (S_ISDIR(info.st_mode)) {
		strings names = directory_names(arena, path);

		inventory->incomplete |= access(path, R_OK) != 0;
		vec_each (name, &names)
			add(arena, inventory, path_join(arena, path, *name), budget);
		return;
	}
	vec_push(arena, &inventory->files, path);
	map_put(arena, &inventory->versions, path,
		arena_printf(arena, "%ju %jd %jd.%ld", (uintmax_t)info.st_ino,
			     (intmax_t)info.st_size, (intmax_t)info.st_ctime,
			     info.st_ctim.tv_nsec));
}

struct inventory unprotected_list(struct arena *arena, const struct paths *paths) {
	struct inventory inventory = {0};
	size_t budget = MAX_LOOKS;

	vec_each (path, &paths->unprotected)
		add(arena, &inventory, *path, &budget);
	return inventory;
}

static void name_change(struct report *report, const struct paths *paths, const char *path,
			const char *how) {
	auto_arena struct arena arena = {0};

	report_warning(report, path,
		       "%s was %s, as cordon.unprotect allows; check that before a program outside "
		       "the sandbox uses it",
		       places_shorten(&arena, &paths->settings->places, path), how);
}

void unprotected_inspect(struct report *report, const struct paths *paths,
			 const struct inventory *before) {
	auto_arena struct arena arena = {0};
	struct inventory now = unprotected_list(&arena, paths);

	vec_each (file, &now.files) {
		const char *version = map_get(&before->versions, *file);

		if (!text_equal(version, map_get(&now.versions, *file)))
			name_change(report, paths, *file, version == NULL ? "added" : "changed");
	}
	vec_each (file, &before->files)
		if (!now.incomplete && map_get(&now.versions, *file) == NULL)
			name_change(report, paths, *file, "removed");
	if (now.incomplete)
		report_warning(
			report, paths->unprotected.items[0],
			"more may have changed in %s: a directory cannot be read, or there are "
			"over 20,000 files; check them before a program outside the sandbox "
			"uses them",
			strings_name_some(&arena, &paths->unprotected));
}
