/* places.c: the directories that everything else is found from. */
#include "engine/settings/places.h"

#include <pwd.h>
#include <unistd.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/text_id.h"

const char *places_shorten(struct arena *arena, const struct places *places, const char *path) {
	if (path_within(path, places->working) && !path_within(places->home, places->working) &&
	    !text_equal(path, places->working))
		return path_below(path, places->working);
	return path_abbreviate(arena, path, places->home);
}

/* A home under version control is not one project, and another user's .git defines none. */
const char *places_work_tree(struct arena *arena, const struct places *places) {
	bool is_project = !path_within(places->home, places->project) &&
			  file_is_ours(path_join(arena, places->project, ".git"));

	return is_project ? places->project : places->working;
}

static bool is_foreign(struct arena *arena, uid_t user, const char *directory, const char *name) {
	struct stat info;

	return lstat(path_join(arena, directory, name), &info) == 0 && info.st_uid != user;
}

static void find_settings_files(struct arena *arena, struct places *places) {
	const char *root = places->git.main_root;
	uid_t user = geteuid();
	bool at_root = root != NULL && !text_equal(root, places->home) &&
		       !is_foreign(arena, user, root, "") &&
		       !is_foreign(arena, user, root, ".git") &&
		       !is_foreign(arena, user, root, ".claude");

	places->local_file =
		path_join(arena, at_root ? root : places->working, ".claude/settings.local.json");
	places->user_file = path_join(arena, places->config, "settings.json");
	places->project_file = path_join(arena, places->working, ".claude/settings.json");
	/* A project's denies must not lapse in its subdirectories. */
	if (places->git.root != NULL && !text_equal(places->git.root, places->working) &&
	    !text_equal(places->git.root, places->home) && file_type(places->project_file) == 0)
		places->project_file = path_join(arena, places->git.root, ".claude/settings.json");
}

/* With the same two exceptions as places_work_tree(). */
static const char *find_outermost(struct arena *arena, const struct places *places) {
	const char *found = NULL;

	for (const char *root = places->git.root; root != NULL && !path_within(places->home, root);
	     root = path_parent(arena, root))
		if (root == places->git.root || file_is_ours(path_join(arena, root, ".git")))
			found = root;
	return found;
}

static const char *find_home(void) {
	const char *home = env_value("HOME");
	const struct passwd *account = home == NULL || home[0] != '/' ? getpwuid(geteuid()) : NULL;

	if (account != NULL)
		home = account->pw_dir;
	return home != NULL && home[0] == '/' ? home : "/nonexistent";
}

static const char *state_below(struct arena *arena, const char *home) {
	return path_join(arena, path_xdg(arena, home, "XDG_STATE_HOME", ".local/state"), "cordon");
}

const char *places_state(struct arena *arena) {
	return state_below(arena, path_real(arena, find_home()));
}

const char *places_launchers(struct arena *arena, const struct places *places) {
	return path_join(arena, path_xdg(arena, places->home, "XDG_CONFIG_HOME", ".config"),
			 "cordon/launchers");
}

bool places_find(struct arena *arena, struct places *places, const char *directory,
		 struct error *err) {
	auto_free char *working = realpath(directory != NULL ? directory : ".", NULL);

	*places = (struct places){0};
	if (working == NULL || !is_directory(working)) {
		error_set(err, working == NULL ? errno : ENOTDIR,
			  "cannot use %s as the working directory",
			  directory != NULL ? directory : "the current directory");
		return error_cure(err, "change to a directory that exists, or name one with -C");
	}
	places->working = arena_strdup(arena, working);
	places->home = path_real(arena, find_home());

	const char *config = env_value("CLAUDE_CONFIG_DIR");
	places->config =
		path_absolute(arena, places->working,
			      path_expand_home(arena, config ?: "~/.claude", places->home));
	places->state = state_below(arena, places->home);
	places->git = git_discover(arena, places->state, places->working);
	places->project = places->git.root != NULL ? places->git.root : places->working;
	places->project_id = text_id(arena, places->project);

	places->cache = arena_printf(arena, "%s/cordon/%s",
				     path_xdg(arena, places->home, "XDG_CACHE_HOME", ".cache"),
				     places->project_id);
	places->log = arena_printf(arena, "%s/log/%s", places->state, places->project_id);
	places->runs = arena_printf(arena, "%s/runs/%s", places->state, places->project_id);
	places->outermost = find_outermost(arena, places);
	find_settings_files(arena, places);
	return true;
}

void places_copy(struct arena *arena, struct places *copy, const struct places *places) {
	const char **fields[] = {&copy->home,	       &copy->working,	     &copy->config,
				 &copy->git.root,      &copy->git.directory, &copy->git.common,
				 &copy->git.main_root, &copy->project,	     &copy->project_id,
				 &copy->outermost,     &copy->state,	     &copy->cache,
				 &copy->log,	       &copy->runs,	     &copy->local_file,
				 &copy->project_file,  &copy->user_file};

	_Static_assert(COUNT(fields) == sizeof(*copy) / sizeof(char *), "a field is not copied");
	*copy = *places;
	for (size_t i = 0; i < COUNT(fields); i++)
		*fields[i] = arena_copy(arena, *fields[i]);
}
