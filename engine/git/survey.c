/*
 * survey.c: all that the host's git would obey or run in some checkouts.
 *
 * Every value counts, also one that is overridden or whose includeIf does not hold: a command can
 * switch the branch, and the user can change the rest while it runs.
 */
#include "engine/git/survey.h"

#include <ctype.h>
#include <string.h>

#include "engine/git/index.h"
#include "engine/git/key_kinds.h"
#include "engine/git/programs.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_INCLUDE_DEPTH = 10 }; /* git's own */
enum { MAX_MODULE_DEPTH = 12, MAX_SETTINGS = 10000 };

static void add(struct git_survey *survey, enum git_role role, const char *path,
		const struct git_setting *setting) {
	if (map_mark(survey->arena, &survey->seen, arena_printf(survey->arena, "%d%s", role, path)))
		vec_push(survey->arena, &survey->inputs, (struct git_input){role, path, setting});
}

static void add_part(struct git_survey *survey, enum git_role role, const char *directory,
		     const char *name) {
	add(survey, role, path_join(survey->arena, directory, name), NULL);
}

static bool is_first_visit(struct git_survey *survey, const char *what, const char *path) {
	return map_mark(survey->arena, &survey->seen,
			arena_printf(survey->arena, "%s:%s", what, path));
}

static bool has_failed(const struct git_survey *survey) {
	return survey->failure.text[0] != '\0';
}

static void fail(struct git_survey *survey, const char *path, const struct error *cause) {
	error_set(&survey->failure, 0, "cannot learn from %s what git would run: %s", path,
		  cause->text);
	error_cure(&survey->failure, "%s",
		   cause->cure[0] != '\0'
			   ? cause->cure
			   : "check that git itself can read it, and repair or remove it");
}

static const git_settings *settings_of(struct git_survey *survey, const char *path) {
	git_settings *settings = map_get(&survey->files, path);
	struct stat info;
	struct error err;

	if (settings != NULL)
		return settings;
	bool has_content = stat(path, &info) == 0 && info.st_size > 0;
	if (has_content && survey->earlier != NULL && info.st_ctime < survey->earlier->began)
		settings = map_get(&survey->earlier->files, path);
	if (settings != NULL)
		return settings;
	settings = arena_new(survey->arena, git_settings);
	map_put(survey->arena, &survey->files, path, settings);
	if (!has_content || has_failed(survey))
		return settings;

	enum git_result result =
		git_config_recall(survey->arena, survey->state, path, settings, &err);
	survey->lacks_git |= result == GIT_MISSING;
	if (result == GIT_REFUSED)
		vec_push(survey->arena, &survey->refused, path);
	else if (result == GIT_FAILED)
		fail(survey, path, &err);
	return settings;
}

static void take_setting(struct git_survey *survey, const struct git_setting *setting, int depth,
			 git_settings *all);

/* Appends the file's settings, and those of what it includes. */
static void take_file(struct git_survey *survey, const char *path, int depth, git_settings *all) {
	const git_settings *settings = settings_of(survey, path);

	vec_each (setting, settings)
		take_setting(survey, setting, depth, all);
}

static void take_setting(struct git_survey *survey, const struct git_setting *setting, int depth,
			 git_settings *all) {
	struct arena *arena = survey->arena;

	if (all->count >= MAX_SETTINGS) {
		fail(survey, setting->file,
		     &(struct error){.text = "it names more than 10,000 files and programs"});
		return;
	}
	vec_push(arena, all, *setting);
	if (git_key_kind(setting->key) != GIT_KEY_INCLUDE || setting->value[0] == '\0')
		return;

	const char *path = git_config_path(arena, survey->home, path_parent(arena, setting->file),
					   setting->value);
	add(survey, GIT_CONFIG, path, setting);
	if (depth < MAX_INCLUDE_DEPTH)
		take_file(survey, path, depth + 1, all);
}

static void add_hooks(struct git_survey *survey, const char *directory,
		      const struct git_setting *setting) {
	struct arena *arena = survey->arena;
	const char *plain = path_absolute(arena, "/", directory);

	/* Each of husky's hooks, in .husky/_, only runs the script of its name one level up. */
	if (text_equal(path_name(plain), "_"))
		add(survey, GIT_HOOKS, path_parent(arena, plain), setting);
	add(survey, GIT_HOOKS, directory, setting);
}

static void add_remote(struct git_survey *survey, const char *base, const char *url) {
	struct arena *arena = survey->arena;
	const char *path = path_real(
		arena,
		git_config_path(arena, survey->home, base,
				url + (text_starts(url, "file://") ? strlen("file://") : 0)));

	if (!survey->follows(survey->context, path))
		return;
	if (file_type(path_join(arena, path, ".git")) != 0)
		git_survey_checkout(survey, path);
	else if (git_is_bare(arena, path))
		git_survey_bare(survey, path);
}

/* base is where git runs hooks and commands, and so where their relative paths start. */
static void add_named(struct git_survey *survey, const git_settings *settings, const char *base) {
	struct arena *arena = survey->arena;

	vec_each (setting, settings) {
		enum git_key_kind kind = git_key_kind(setting->key);
		const char *value = setting->value;
		const char *path = git_config_path(arena, survey->home, base, value);

		if (value[0] == '\0')
			continue;
		if (kind == GIT_KEY_HOOKS) {
			add_hooks(survey, path, setting);
		} else if (kind == GIT_KEY_TEMPLATE || kind == GIT_KEY_ATTRIBUTES) {
			add(survey, GIT_DATA, path, setting);
		} else if (kind == GIT_KEY_REMOTE) {
			add_remote(survey, base, value);
		} else if (kind == GIT_KEY_COMMAND || (kind == GIT_KEY_ALIAS && value[0] == '!')) {
			strings programs = git_programs_in(arena, survey->home, base, value);

			vec_each (program, &programs)
				add(survey, GIT_PROGRAM, *program, setting);
		}
	}
}

/* The shared configuration's relative paths mean something else in each repository. */
static void add_named_from(struct git_survey *survey, const git_settings *own, const char *base) {
	add_named(survey, &survey->shared, base);
	add_named(survey, own, base);
}

static const char *last_value(const git_settings *settings, enum git_key_kind kind) {
	const char *value = NULL;

	vec_each (setting, settings)
		if (git_key_kind(setting->key) == kind)
			value = setting->value;
	return value;
}

static void follow_checkout(struct git_survey *survey, const char *root) {
	root = path_real(survey->arena, root);
	if (survey->follows(survey->context, root))
		git_survey_checkout(survey, root);
}

static strings list_directory(struct git_survey *survey, const char *directory) {
	if (file_type(directory) == 0 && errno != EACCES)
		return (strings){0};
	add(survey, GIT_LISTED, directory, NULL);
	return directory_names(survey->arena, directory);
}

static void add_directory(struct git_survey *survey, const char *directory, const char *root);

/* A submodule's name may have slashes, so its git directory lies at any depth. */
static void add_modules(struct git_survey *survey, const char *directory, int depth) {
	struct arena *arena = survey->arena;
	strings names = depth < MAX_MODULE_DEPTH ? list_directory(survey, directory) : (strings){0};

	vec_each (name, &names) {
		const char *path = path_join(arena, directory, *name);

		if (!S_ISDIR(file_type(path)))
			continue;
		if (S_ISREG(file_type(path_join(arena, path, "config"))) ||
		    S_ISREG(file_type(path_join(arena, path, "HEAD"))))
			add_directory(survey, path, NULL);
		else
			add_modules(survey, path, depth + 1);
	}
}

static void add_worktrees(struct git_survey *survey, const char *common) {
	struct arena *arena = survey->arena;
	const char *worktrees = path_join(arena, common, "worktrees");
	strings names = list_directory(survey, worktrees);

	vec_each (name, &names) {
		const char *directory = path_join(arena, worktrees, *name);
		const char *dot_git = git_pointer(arena, directory, "gitdir");

		if (dot_git != NULL)
			follow_checkout(survey, path_parent(arena, dot_git));
		add_directory(survey, directory, NULL);
	}
}

static bool is_linked_worktree(struct arena *arena, const char *directory) {
	const char *parent = path_parent(arena, directory);
	const char *common = path_parent(arena, parent);

	return text_equal(path_name(parent), "worktrees") &&
	       !text_equal(path_name(directory), ".git") &&
	       (text_equal(path_name(common), ".git") || git_is_directory(arena, common));
}

/* Returns the directory that holds the configuration and the hooks. */
static const char *add_pointers(struct git_survey *survey, const char *directory,
				const char *real) {
	struct arena *arena = survey->arena;

	if (!is_linked_worktree(arena, real)) {
		add_part(survey, GIT_STRAY_POINTER, directory, "commondir");
		return directory;
	}
	add_part(survey, GIT_POINTER, directory, "commondir");
	add_part(survey, GIT_POINTER, directory, "gitdir");
	return git_pointer(arena, directory, "commondir")
		       ?: path_parent(arena, path_parent(arena, real));
}

/* root is NULL if no checkout led here. */
static void add_directory(struct git_survey *survey, const char *directory, const char *root) {
	struct arena *arena = survey->arena;
	const char *real = path_real(arena, directory);
	bool first = is_first_visit(survey, "directory", real);

	if (!first && root == NULL)
		return;

	const char *common = add_pointers(survey, directory, real);
	const char *real_common = common == directory ? real : path_real(arena, common);
	git_settings settings = {0};
	add_part(survey, GIT_HOOKS, common, "hooks");
	add_part(survey, GIT_CONFIG, common, "config");
	take_file(survey, path_join(arena, real_common, "config"), 0, &settings);
	bool per_worktree = !text_among(last_value(&settings, GIT_KEY_WORKTREE_CONFIG) ?: "false",
					"false no off 0");
	add_part(survey, per_worktree ? GIT_WORKTREE_CONFIG : GIT_DORMANT_CONFIG, directory,
		 "config.worktree");
	take_file(survey, path_join(arena, real, "config.worktree"), 0, &settings);

	const char *tree = last_value(&settings, GIT_KEY_WORK_TREE);
	if (tree != NULL) {
		tree = path_real(arena, git_config_path(arena, "~", real, tree));
		add_named_from(survey, &settings, tree);
	}
	/* In a bare repository, git runs its programs in the git directory. */
	if (root != NULL || (tree == NULL && common == directory))
		add_named_from(survey, &settings, root ?: real);
	vec_push(arena, &survey->repositories, (struct repository){root, real, real_common});
	if (!first)
		return;
	if (tree != NULL)
		follow_checkout(survey, tree);
	if (common == directory)
		add_worktrees(survey, real);
	else
		add_directory(survey, common, NULL);
	add_modules(survey, path_join(arena, real, "modules"), 0);
}

/*
 * Git goes by the index. But a command can rewrite or spoil that, and put it back in its next run,
 * so .gitmodules and the submodules' git directories count too.
 */
static void add_submodules(struct git_survey *survey, const char *root) {
	struct arena *arena = survey->arena;
	const char *file = path_join(arena, root, ".gitmodules");
	git_settings listed = {0};
	strings paths = {0};
	struct error err;

	if (has_failed(survey))
		return;
	if (git_index_submodules(arena, survey->state, root, &paths, &err) == GIT_FAILED)
		fail(survey, path_join(arena, root, ".git"), &err);
	else if (git_config_recall(arena, survey->state, file, &listed, &err) == GIT_FAILED)
		fail(survey, file, &err);
	vec_each (setting, &listed)
		if (git_key_kind(setting->key) == GIT_KEY_SUBMODULE)
			vec_push(arena, &paths, setting->value);
	vec_each (path, &paths)
		follow_checkout(survey, path_join(arena, root, *path));
}

void git_survey_checkout(struct git_survey *survey, const char *root) {
	struct arena *arena = survey->arena;
	const char *directory = path_join(arena, root, ".git");

	if (!is_first_visit(survey, "root", root))
		return;
	vec_push(arena, &survey->roots, root);
	if (file_type(directory) == 0) {
		if (errno == EACCES)
			add(survey, GIT_POINTER, directory, NULL);
		return;
	}
	if (!is_directory(directory)) {
		add(survey, GIT_POINTER, directory, NULL);
		directory = git_pointer(arena, root, ".git");
	}
	if (directory == NULL)
		return;
	add_directory(survey, directory, root);
	add_submodules(survey, root);
}

void git_survey_bare(struct git_survey *survey, const char *directory) {
	add_part(survey, GIT_LANDMARK, directory, "objects");
	add_part(survey, GIT_LANDMARK, directory, "refs");
	add_directory(survey, directory, NULL);
}

/* GIT_CONFIG_COUNT and its pairs, which are likely to be in the user's next git too. */
static void take_environment(struct git_survey *survey) {
	struct arena *arena = survey->arena;
	uint64_t count = 0;

	text_number(env_value("GIT_CONFIG_COUNT") ?: "0", MAX_SETTINGS, &count);
	for (unsigned i = 0; i < count; i++) {
		struct git_setting *setting = arena_new(arena, struct git_setting);
		char *key = arena_strdup(arena,
					 getenv(arena_printf(arena, "GIT_CONFIG_KEY_%u", i)) ?: "");

		for (char *each = key; *each != '\0'; each++)
			*each = (char)tolower((unsigned char)*each);
		*setting = (struct git_setting){
			key, getenv(arena_printf(arena, "GIT_CONFIG_VALUE_%u", i)) ?: "",
			"$GIT_CONFIG_COUNT"};
		if (git_key_kind(key) != GIT_KEY_INCLUDE || strchr("/~", setting->value[0]) != NULL)
			take_setting(survey, setting, 0, &survey->shared);
	}
}

void git_survey_begin(struct git_survey *survey) {
	strings files = git_shared_files(survey->arena, survey->home);

	survey->began = time(NULL) - 1; /* a file system's clock may lag, and keep whole seconds */
	vec_each (file, &files) {
		add(survey, GIT_SHARED_CONFIG, *file, NULL);
		take_file(survey, *file, 0, &survey->shared);
	}
	take_environment(survey);
	/* For the repositories that we never see, only absolute paths can be known. */
	add_named(survey, &survey->shared, "/dev/null");
}

bool git_survey_missed(const struct git_survey *survey, const struct git_setting *setting) {
	const git_settings *then = map_get(&survey->files, setting->file);

	if (then == NULL)
		return false;
	vec_each (old, then)
		if (text_equal(old->key, setting->key) && text_equal(old->value, setting->value))
			return false;
	return true;
}
