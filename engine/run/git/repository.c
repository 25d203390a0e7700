/* repository.c: what a command left, unprotected, for the host's git to run. */
#include "engine/run/git/repository.h"

#include <string.h>
#include <unistd.h>

#include "engine/changes/quarantined.h"
#include "engine/git/key_kinds.h"
#include "engine/git/rebase.h"
#include "engine/policy/protected_git.h"
#include "engine/policy/unprotect.h"
#include "platform/base/clock.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_COMPARED = 1 << 20 };
enum { MAX_NEW_DIRECTORIES = 2000, MAX_NEW_DEPTH = 10 };

static const char *step_key(struct arena *arena, const char *directory, const char *command) {
	return arena_printf(arena, "%s\n%s", directory, command);
}

static void quarantine_stray(struct arena *arena, struct report *report, const char *path) {
	const char *spare;
	bool renamed;
	int attempt = 0;

	do {
		spare = quarantine_name(arena, path_name(path), attempt++);
		renamed = file_rename(path, spare);
	} while (!renamed && errno == EEXIST);
	if (renamed)
		report_warning(report, path,
			       "quarantined %s, which git did not write and an earlier command may "
			       "have; it is now %s: if it is yours, see `cordon changes`",
			       path, spare);
	else if (errno != ENOENT)
		report_warning(
			report, path,
			"cannot quarantine %s, which git did not write: %s; remove it before "
			"you run git there",
			path, strerror(errno));
}

/* .claude is read-only but for the directories that it has at the start. */
void repositories_make_room_for_worktrees(const struct places *places) {
	if (places->git.root == NULL)
		return;

	auto_close int root = directory_open(AT_FDCWD, places->git.root);
	mkdirat(root, ".claude", 0777);
	auto_close int claude = directory_open(root, ".claude");
	mkdirat(claude, path_name(AGENT_WORKTREES), 0777);
}

void repositories_expect_worktree(const struct places *places, const char *line) {
	if (text_wildcard("*git*worktree*add*" AGENT_WORKTREES "/*", line))
		repositories_make_room_for_worktrees(places);
}

void repositories_prepare(struct report *report, struct paths *paths,
			  struct repository_marks *marks) {
	struct arena *arena = &paths->arena;

	vec_each (stray, &paths->strays) {
		quarantine_stray(arena, report, *stray);
		quarantined_record(&paths->settings->places, *stray);
	}

	*marks = (struct repository_marks){0};
	clock_gettime(CLOCK_REALTIME, &marks->start);
	vec_each (git, &paths->git.repositories) {
		strings commands = git_rebase_commands(arena, git->directory);

		vec_each (command, &commands)
			map_mark(arena, &marks->steps, step_key(arena, git->directory, *command));
	}
}

static void inspect_rebase(struct arena *arena, struct report *report, const char *directory,
			   const struct repository_marks *marks) {
	strings commands = git_rebase_commands(arena, directory);
	strings added = {0};

	vec_each (command, &commands)
		if (map_get(&marks->steps, step_key(arena, directory, *command)) == NULL)
			vec_push(arena, &added, *command);
	if (added.count > 0)
		report_warning(report, directory,
			       "the paused rebase in %s now runs more (%s); before you continue it "
			       "outside, read its list: git rebase --edit-todo",
			       directory, strings_name_some(arena, &added));
}

/* As a submodule's core.worktree does. */
static bool names_own_checkout(struct arena *arena, const struct repository *git,
			       const struct git_setting *setting) {
	if (git_key_kind(setting->key) != GIT_KEY_WORK_TREE)
		return false;

	const char *tree = git_config_path(arena, "~", git->directory, setting->value);
	return text_equal(path_real(arena, git_directory_of(arena, tree)), git->directory);
}

static void add_keys(struct arena *arena, const struct repository *git, const char *file,
		     strings *suspects) {
	git_settings settings = {0};
	struct map named = {0};
	struct error err;

	if (file_type(file) == 0 && errno == ENOENT)
		return;
	/* A repository that was copied inside has the stand-in. */
	const char *stand_in = path_join(arena, STAND_IN_DIRECTORY, path_name(file));
	if (text_equal(path_link_text(arena, file), stand_in) &&
	    S_ISDIR(file_type(path_join(arena, git->directory, STAND_IN_DIRECTORY))))
		file = path_join(arena, git->directory, stand_in);
	/* Through a link, a command could have us quote a file that is hidden from it. */
	if (!S_ISREG(file_type(file)) || access(file, R_OK) != 0 ||
	    git_config_read(arena, file, &settings, &err) != GIT_ANSWERED)
		vec_push(arena, suspects,
			 arena_printf(arena, "a %s that Cordon cannot read", path_name(file)));
	vec_each (setting, &settings) {
		if (!names_own_checkout(arena, git, setting) &&
		    !git_key_is_routine(setting->key, setting->value) &&
		    map_mark(arena, &named, setting->key))
			vec_push(arena, suspects, setting->key);
	}
}

static void add_hooks(struct arena *arena, const char *directory, strings *suspects) {
	const char *hooks = path_join(arena, directory, "hooks");
	bool plain = S_ISDIR(file_type(hooks)) && access(hooks, R_OK) == 0;
	strings names = plain ? directory_names(arena, hooks) : (strings){0};

	if (!plain && file_type(hooks) != 0)
		vec_push(arena, suspects, "hooks that Cordon cannot list");
	vec_each (name, &names)
		if (!text_ends(*name, ".sample"))
			vec_push(arena, suspects,
				 arena_printf(arena, "%s/hooks/%s", path_name(directory), *name));
}

static void inspect_new(struct arena *arena, struct report *report, const struct repository *git) {
	strings suspects = {0};

	if (text_equal(git->directory, git->common)) {
		if (file_type(path_join(arena, git->directory, "commondir")) != 0)
			vec_push(arena, &suspects, "a commondir that points elsewhere");
		add_hooks(arena, git->directory, &suspects);
		add_keys(arena, git, path_join(arena, git->directory, "config"), &suspects);
	}
	add_keys(arena, git, path_join(arena, git->directory, "config.worktree"), &suspects);
	if (suspects.count > 0)
		report_warning(
			report, git->directory,
			"a repository that appeared during the run may make git run programs (%s); "
			"unless you made it, read those in %s before you run git there",
			strings_name_some(arena, &suspects), git->directory);
}

static bool is_copy_of(struct arena *arena, const char *path, const char *original) {
	return S_ISREG(path_resolve(arena, path).type) && files_equal(path, original, MAX_COMPARED);
}

/* Whether a checkout that was there at the start has the same file in the same place. */
static bool was_known(struct arena *arena, const struct git_survey *earlier,
		      const struct repository *git, const char *file) {
	vec_each (other, &earlier->repositories)
		if (other->root != NULL && text_equal(other->common, git->common) &&
		    is_copy_of(arena, file,
			       path_join(arena, other->root, path_below(file, git->root))))
			return true;
	return false;
}

/* A relative path in the configuration means a file of each worktree's own. */
static void inspect_worktree(struct arena *arena, struct report *report,
			     const struct git_survey *survey, const struct repository *git) {
	strings files = {0};
	strings changed = {0};

	vec_each (input, &survey->inputs) {
		if (input->setting == NULL || !path_within(input->path, git->root))
			continue;
		strings names = input->role == GIT_HOOKS ? directory_names(arena, input->path)
							 : (strings){0};

		if (input->role == GIT_PROGRAM)
			vec_push(arena, &files, input->path);
		vec_each (name, &names)
			vec_push(arena, &files, path_join(arena, input->path, *name));
	}
	vec_each (file, &files)
		if (file_type(*file) != 0 && !is_directory(*file) &&
		    !was_known(arena, survey->earlier, git, *file))
			vec_push(arena, &changed, path_below(*file, git->root));
	if (changed.count > 0)
		report_warning(
			report, git->root,
			"in a worktree that appeared during the run, git would run other code than "
			"in the others (%s); unless you made it, read those in %s before you run "
			"git there",
			strings_name_some(arena, &changed), git->root);
}

struct search {
	struct git_survey *survey;
	const struct paths *paths;
	struct timespec start;
	struct map listed; /* each has its own turn */
	size_t budget;
};

static bool has_changed(const char *directory, struct timespec start) {
	struct stat info;

	if (lstat(directory, &info) != 0 || !S_ISDIR(info.st_mode))
		return false;
	/* A file system's clock may lag, and keep only whole seconds. */
	int64_t slack_ms = info.st_ctim.tv_nsec != 0 ? 100 : 2000;
	return timespec_ms(info.st_ctim) + slack_ms >= timespec_ms(start);
}

/* A repository appears only in a directory that has changed, so most are never opened. */
static void search_changed(struct search *search, const char *directory, int room) {
	struct arena *arena = search->survey->arena;
	strings children = directory_subdirectories(arena, directory);

	git_survey_checkout(search->survey, directory);
	if (strings_contain(&children, "refs") && git_is_bare(arena, directory)) {
		git_survey_bare(search->survey, directory);
		return;
	}
	vec_each (child, &children) {
		const char *path = path_join(arena, directory, *child);

		if (room > 0 && search->budget > 0 && !text_among(*child, ".git node_modules") &&
		    map_get(&search->listed, path) == NULL &&
		    paths_state(search->paths, path).access == ACCESS_WRITABLE &&
		    has_changed(path, search->start)) {
			search->budget--;
			search_changed(search, path, room - 1);
		}
	}
}

static void survey_again(struct arena *arena, const struct paths *paths, struct timespec start,
			 struct git_survey *survey) {
	struct search search = {survey, paths, start, .budget = MAX_NEW_DIRECTORIES};

	protected_git_begin(paths, arena, &paths->git, survey);
	vec_each (root, &paths->git.roots)
		git_survey_checkout(survey, *root);
	vec_each (git, &paths->git.repositories)
		git_survey_bare(survey, git->directory);
	map_mark(arena, &search.listed, paths->temp ?: "");
	map_mark(arena, &search.listed, paths->cache ?: "");
	vec_each (directory, &paths->searched)
		map_put(arena, &search.listed, *directory, (void *)*directory);
	vec_each (directory, &paths->searched)
		if (has_changed(*directory, start))
			search_changed(&search, *directory, MAX_NEW_DEPTH);
}

/* A new .git that is a file or a link can lead to any repository, with any work tree's hooks. */
static void inspect_pointer(struct arena *arena, struct report *report, const struct paths *paths,
			    const char *root) {
	const char *dot_git = path_join(arena, root, ".git");

	if (paths_state(paths, dot_git).access == ACCESS_WRITABLE && !S_ISDIR(file_type(dot_git)) &&
	    git_discover(arena, NULL, root).directory == NULL)
		report_warning(
			report, dot_git,
			"a .git that points elsewhere appeared during the run; unless you made it, "
			"read %s before you run git there",
			dot_git);
}

static void name_if_writable(struct arena *arena, struct report *report, const struct paths *paths,
			     const char *path, const char *cause) {
	const char *real = path_real(arena, path);

	if (file_type(real) != 0 && paths_state(paths, real).access == ACCESS_WRITABLE)
		report_warning(
			report, real,
			"git now runs or obeys %s (%s), which the command could still write; "
			"check it before you run git there. The next command cannot write it",
			real, cause);
}

/* What the host told git to use during the run, as husky does, came too late for a cover. */
static void inspect_input(struct arena *arena, struct report *report, const struct paths *paths,
			  const struct git_input *input, struct timespec start) {
	if (input->setting != NULL && git_survey_missed(&paths->git, input->setting) &&
	    (input->role == GIT_HOOKS || !is_directory(input->path)))
		name_if_writable(arena, report, paths, input->path, input->setting->key);
	if (input->role != GIT_HOOKS)
		return;

	const char *hooks = path_real(arena, input->path);
	if (!has_changed(hooks, start) || paths_state(paths, hooks).access != ACCESS_READONLY)
		return;
	strings names = directory_names(arena, hooks);
	vec_each (name, &names) {
		const char *hook = path_join(arena, hooks, *name);

		if (S_ISLNK(file_type(hook)) && !is_directory(hook))
			name_if_writable(arena, report, paths, hook, "a hook links to it");
	}
}

void repositories_inspect(struct report *report, const struct paths *paths,
			  const struct repository_marks *marks) {
	auto_arena struct arena arena = {0};
	struct git_survey now;
	struct map known = {0};
	struct map done = {0};

	if (paths->git.arena == NULL) /* path rules are off */
		return;
	vec_each (git, &paths->git.repositories) {
		map_mark(&arena, &known, git->directory);
		map_mark(&arena, &known, git->root ?: "");
	}
	survey_again(&arena, paths, marks->start, &now);
	vec_each (git, &now.repositories) {
		if (git->root != NULL && map_get(&known, git->root) == NULL)
			inspect_pointer(&arena, report, paths, git->root);
		if (paths_state(paths, git->directory).access != ACCESS_WRITABLE ||
		    !map_mark(&arena, &done, git->directory))
			continue;
		bool is_new = map_get(&known, git->directory) == NULL;
		if (is_new)
			inspect_new(&arena, report, git);
		if (is_new && git->root != NULL && !text_equal(git->directory, git->common))
			inspect_worktree(&arena, report, &now, git);
		inspect_rebase(&arena, report, git->directory, marks);
	}
	vec_each (input, &now.inputs)
		inspect_input(&arena, report, paths, input, marks->start);
	if (now.failure.text[0] != '\0')
		report_warning(report, paths->settings->places.working, "%s; %s", now.failure.text,
			       now.failure.cure);
}
