/* protected_git.c: protecting what the host's git would obey or run. */
#include "engine/policy/protected_git.h"

#include <unistd.h>

#include "engine/policy/protect.h"
#include "engine/policy/unprotect.h"
#include "engine/settings/dialect.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define HOOK_NAMES                                                                                 \
	"applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit "               \
	"prepare-commit-msg commit-msg post-commit pre-rebase post-checkout post-merge pre-push "  \
	"pre-receive update proc-receive post-receive post-update reference-transaction "          \
	"push-to-checkout pre-auto-gc post-rewrite sendemail-validate post-index-change"

/* From a subdirectory, git still looks at each submodule of the work tree. */
static bool is_in_reach(const void *context, const char *root) {
	const struct paths *paths = context;
	const char *work_tree = paths->settings->places.git.root;

	return paths_state(paths, root).granted != NULL || paths_grant_below(paths, root) ||
	       (work_tree != NULL && path_within(root, work_tree));
}

void protected_git_begin(const struct paths *paths, struct arena *arena,
			 const struct git_survey *earlier, struct git_survey *survey) {
	const struct places *places = &paths->settings->places;

	*survey = (struct git_survey){arena,	   places->home, places->state,
				      is_in_reach, paths,	 earlier};
	git_survey_begin(survey);
}

bool protected_git_has_stand_ins(const struct settings *settings) {
	return !dialect_of(settings->options)->standalone &&
	       !text_equal(settings_text(settings, KEY_GIT_CONFIG), "readonly");
}

bool protected_git_could_stand_in(const struct paths *paths, const char *path) {
	auto_arena struct arena arena = {0};
	struct path_state state = paths_state(paths, path);
	const char *beside = path_join(&arena, path_parent(&arena, path), STAND_IN_DIRECTORY);

	return text_among(path_name(path), "config config.worktree") &&
	       state.access == ACCESS_READONLY && state.denied != NULL &&
	       text_equal(state.denied->why, WHY_GIT) && !state.denied->absent &&
	       paths_state(paths, beside).access == ACCESS_WRITABLE;
}

static const char *reason(struct paths *paths, const struct git_input *input, const char *what) {
	const struct git_setting *setting = input->setting;

	if (setting == NULL)
		return WHY_GIT;
	return arena_printf(&paths->arena, "protected: git %s, by %s in %s", what, setting->key,
			    places_shorten(&paths->arena, &paths->settings->places, setting->file));
}

/* Git replaces a file by removing it, so an unprotected hook needs its directory writable. */
static bool protect_other_hooks(struct paths *paths, const char *directory, const char *why) {
	struct arena *arena = &paths->arena;

	if (settings_first(paths->settings, KEY_UNPROTECT) == NULL)
		return false;

	strings names = directory_names(arena, directory);
	strings hooks = strings_split(arena, HOOK_NAMES, " ");
	strings others = {0};
	vec_each (hook, &hooks)
		strings_add(arena, &names, *hook);
	vec_each (name, &names) {
		const char *path = path_join(arena, directory, *name);

		if (S_ISLNK(file_type(path)) || !unprotect_lifts_hook(paths, path))
			vec_push(arena, &others, path);
	}
	if (others.count == names.count)
		return false;
	vec_each (path, &others)
		protect_program(paths, *path, why);
	return true;
}

/* A directory that holds a whole checkout must stay writable, so there each hook is named. */
static void protect_hooks(struct paths *paths, const struct git_input *input) {
	struct arena *arena = &paths->arena;
	const char *path = input->path;
	const char *why = reason(paths, input, "runs it as a hook");

	if (input->setting != NULL && (file_type(path_join(arena, path, ".git")) != 0 ||
				       paths_grant_below(paths, paths_real(paths, path)))) {
		protect_names(paths, path, HOOK_NAMES, ABSENT_QUARANTINE, why);
		return;
	}
	if ((input->setting == NULL || paths_expose(paths, path)) &&
	    !protect_other_hooks(paths, path, why))
		protect_path(paths, path, ABSENT_HOLD, why);
	/* Even from a directory out of reach, a link can lead into the project. */
	protect_link_targets(paths, path,
			     input->setting != NULL ? why : "protected: a git hook links to it",
			     unprotect_lifts_hook);
}

/* These go only with their repository or worktree, which the host may well create again. */
static void protect_part(struct paths *paths, const char *path) {
	protect_path(paths, path, access(path, F_OK) == 0 ? ABSENT_IGNORE : ABSENT_QUARANTINE,
		     WHY_GIT);
}

/*
 * Git dies of a placeholder in this place, and quarantine would take away what the host's first
 * "git sparse-checkout" writes. An empty file means nothing to git, so one stands in.
 */
static void protect_worktree_config(struct paths *paths, const char *path, bool in_use) {
	struct arena *arena = &paths->arena;
	const char *directory = paths_real(paths, path_parent(arena, path));
	const char *real = path_join(arena, directory, path_name(path));
	struct stat info;
	bool present = lstat(real, &info) == 0;
	bool vacant = present ? S_ISREG(info.st_mode) && info.st_size == 0 : errno == ENOENT;
	bool wanted = present || in_use || protected_git_has_stand_ins(paths->settings) ||
		      settings_flag(paths->settings, KEY_HOLD_ABSENT);

	if (vacant && wanted && is_directory(directory) &&
	    paths_state(paths, directory).access == ACCESS_WRITABLE) {
		strings_add(arena, &paths->blanks, real);
		vec_push(arena, &paths->quarantine_later, real);
		paths_add(paths, (struct path_rule){RULE_DENY_WRITE, real, NULL, WHY_GIT});
	} else if (in_use && file_type(path_join(arena, directory, "gitdir")) != 0) {
		protect_part(paths, path); /* "git worktree add" writes it */
	} else {
		protect_path(paths, path, ABSENT_QUARANTINE, WHY_GIT);
	}
}

/* One that is there is a command's work, left by a run that was killed before it could act. */
static void protect_stray(struct paths *paths, const char *path) {
	struct arena *arena = &paths->arena;
	bool present = file_type(path) != 0;

	if (present)
		path = path_join(arena, paths_real(paths, path_parent(arena, path)),
				 path_name(path));
	if (!present || paths_state(paths, path).access != ACCESS_WRITABLE) {
		protect_path(paths, path, ABSENT_QUARANTINE, WHY_GIT);
		return;
	}
	vec_push(arena, &paths->strays, path);
	vec_push(arena, &paths->quarantine, path);
	paths_add(paths, (struct path_rule){RULE_DENY_WRITE, path, NULL, WHY_GIT, ABSENT_QUARANTINE,
					    .absent = true});
}

/* A command may have closed its directory, so that the next one can change what the file names. */
static void note_if_closed(struct paths *paths, const char *file) {
	struct arena *arena = &paths->arena;

	if (file_type(file) != 0 || errno != EACCES)
		return;
	const char *closed = path_parent(arena, paths_resolve(paths, file).stop ?: file);
	if (file_is_ours(closed) && paths_state(paths, closed).granted != NULL)
		paths_add_gap(paths,
			      arena_printf(arena, "open its directory again: chmod u+rwx %s",
					   shell_quote(arena, closed)),
			      "%s cannot be read, so what it names is not protected", file);
}

/* Git would choke on a directory in place of one of its files, so those are quarantined. */
static void protect_input(struct paths *paths, const struct git_input *input) {
	const char *path = input->path;

	switch (input->role) {
	case GIT_SHARED_CONFIG:
		if (paths_expose(paths, path) && !paths_grant_by_name(paths, path))
			protect_path(paths, path, ABSENT_QUARANTINE, WHY_GIT);
		break;
	case GIT_CONFIG:
		if (input->setting == NULL && settings_flag(paths->settings, KEY_SRT_GIT_CONFIG))
			break;
		if (input->setting == NULL)
			protect_part(paths, path);
		else
			protect_path(paths, path, ABSENT_QUARANTINE,
				     reason(paths, input, "includes it"));
		note_if_closed(paths, path);
		break;
	case GIT_WORKTREE_CONFIG:
	case GIT_DORMANT_CONFIG:
		protect_worktree_config(paths, path, input->role == GIT_WORKTREE_CONFIG);
		break;
	case GIT_STRAY_POINTER:
		protect_stray(paths, path);
		break;
	case GIT_POINTER:
		protect_part(paths, path);
		break;
	case GIT_HOOKS:
		protect_hooks(paths, input);
		break;
	case GIT_PROGRAM:
		protect_program(paths, path, reason(paths, input, "runs it"));
		break;
	case GIT_DATA:
		protect_path(paths, path, ABSENT_IGNORE, reason(paths, input, "obeys it"));
		break;
	case GIT_LANDMARK:
		if (S_ISDIR(file_type(path)))
			vec_push(&paths->arena, &paths->pinned, path);
		break;
	case GIT_LISTED:
		protect_if_closed(paths, path);
		break;
	}
}

static void note_gaps(struct paths *paths) {
	const struct git_survey *survey = &paths->git;
	struct arena *arena = &paths->arena;

	if (survey->lacks_git && survey->repositories.count > 0)
		paths_add_gap(paths, "install git",
			      "git is not installed, so the files that a repository's "
			      "configuration names are not protected");
	vec_each (file, &survey->refused)
		paths_add_gap(
			paths,
			arena_printf(
				arena,
				"correct the line that this names: git config --list --file %s",
				shell_quote(arena, *file)),
			"git finds a fault in %s, so what it names after that is not protected",
			*file);
}

/* Whether it is worth a rule. A directory is no file to git, and may hold all of the work. */
static bool matters(struct paths *paths, const struct git_input *input) {
	if (input->setting == NULL || input->role == GIT_HOOKS)
		return true;
	if (!paths_expose(paths, input->path))
		return false;
	return !is_directory(input->path) ||
	       (input->role == GIT_DATA &&
		!paths_grant_below(paths, paths_real(paths, input->path)));
}

bool protected_git_add(struct paths *paths, struct error *err) {
	vec_each (input, &paths->git.inputs)
		if (matters(paths, input))
			protect_input(paths, input);
	note_gaps(paths);
	if (paths->git.failure.text[0] == '\0')
		return true;
	*err = paths->git.failure;
	return false;
}
