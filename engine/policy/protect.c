/* protect.c: making a path read-only because the host would run it. */
#include "engine/policy/protect.h"

#include <dirent.h>
#include <unistd.h>

#include "engine/policy/protected.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

void protect_path(struct paths *paths, const char *path, enum if_absent if_absent,
		  const char *why) {
	bool is_file = text_among(path_name(path), ".mcp.json .gitconfig " SHELL_FILES_ALWAYS);

	paths_restrict(paths,
		       (struct path_rule){RULE_DENY_WRITE, path, NULL, why, if_absent, is_file});
}

void protect_program(struct paths *paths, const char *path, const char *why) {
	protect_path(paths, path, access(path, F_OK) == 0 ? ABSENT_HOLD : ABSENT_QUARANTINE, why);
}

void protect_names(struct paths *paths, const char *directory, const char *names,
		   enum if_absent if_absent, const char *why) {
	strings list = strings_split(&paths->arena, names, " ");

	vec_each (name, &list) {
		const char *path = path_join(&paths->arena, directory, *name);

		if (if_absent != ABSENT_IGNORE || file_type(path) != 0 || errno == EACCES)
			protect_path(paths, path, if_absent, why);
	}
}

static void protect_targets(struct paths *paths, const char *directory, const char *why,
			    path_test *spare, int room) {
	DIR *listing = opendir(directory);

	if (listing == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
		if (entry->d_type == DT_REG || path_is_dots(entry->d_name))
			continue;
		const char *path = path_join(&paths->arena, directory, entry->d_name);
		mode_t type = file_type(path);

		/* One that leads to a whole writable tree is no script, and would end all work. */
		if (S_ISLNK(type) && paths_expose(paths, path) &&
		    !paths_grant_below(paths, paths_real(paths, path)) &&
		    (spare == NULL || !spare(paths, path)))
			protect_program(paths, path, why);
		if (room > 0 && is_directory(path))
			protect_targets(paths, path, why, spare, room - 1);
	}
	closedir(listing);
}

void protect_link_targets(struct paths *paths, const char *directory, const char *why,
			  path_test *spare) {
	protect_targets(paths, directory, why, spare, 1);
}

void protect_if_closed(struct paths *paths, const char *directory) {
	if (access(directory, R_OK | X_OK) != 0 && errno == EACCES && file_is_ours(directory))
		protect_path(paths, directory, ABSENT_IGNORE,
			     "protected: its mode keeps Cordon from looking inside");
}

bool paths_grant_covers(const struct paths *paths, const struct resolved *real) {
	vec_each (link, &real->links)
		if (paths_state(paths, *link).granted != NULL)
			return true;
	return paths_state(paths, real->path).granted != NULL;
}

bool paths_expose(struct paths *paths, const char *path) {
	struct resolved real = paths_resolve(paths, path);

	return paths_grant_covers(paths, &real) || paths_grant_below(paths, real.path);
}

bool paths_grant_below(const struct paths *paths, const char *path) {
	vec_each (grant, &paths->grants)
		if (path_within((*grant)->path, path))
			return true;
	return false;
}

bool paths_grant_by_name(struct paths *paths, const char *path) {
	const char *home = paths->settings->places.home;
	const char *real = paths_real(paths, path);

	vec_each (each, &paths->grants) {
		const struct path_rule *grant = *each;

		if (path_within(grant->path, real) ||
		    (grant->entry != NULL && text_equal(grant->path, home) &&
		     path_within(real, home)))
			return true;
	}
	return false;
}
