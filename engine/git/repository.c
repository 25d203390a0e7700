/* repository.c: where a repository's parts lie. */
#include "engine/git/repository.h"

#include <string.h>

#include "engine/git/config.h"
#include "engine/git/key_kinds.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_POINTER = 8192 };

const char *git_pointer(struct arena *arena, const char *directory, const char *name) {
	const char *prefix = text_equal(name, ".git") ? "gitdir:" : "";
	const char *text = file_text(arena, path_join(arena, directory, name), MAX_POINTER);

	if (text == NULL || !text_starts(text, prefix))
		return NULL;
	text = text_trim(arena, text + strlen(prefix));
	return text[0] == '/' ? text : path_join(arena, directory, text);
}

static const char *follow_pointer(struct arena *arena, const char *directory, const char *name) {
	const char *path = git_pointer(arena, directory, name);

	return path != NULL ? path_real(arena, path) : NULL;
}

static const char *work_tree_of(struct arena *arena, const char *state, const char *directory) {
	git_settings settings = {0};
	const char *tree = NULL;
	struct error err;

	git_config_recall(arena, state, path_join(arena, directory, "config"), &settings, &err);
	/* A sparse checkout moves the key there. */
	git_config_recall(arena, state, path_join(arena, directory, "config.worktree"), &settings,
			  &err);
	vec_each (setting, &settings)
		if (git_key_kind(setting->key) == GIT_KEY_WORK_TREE)
			tree = path_real(arena,
					 git_config_path(arena, "~", directory, setting->value));
	return tree;
}

/* A command may remove HEAD, to make the next one miss the root's settings, but not config. */
bool git_is_directory(struct arena *arena, const char *directory) {
	return file_type(path_join(arena, directory, "HEAD")) != 0 ||
	       file_type(path_join(arena, directory, "config")) != 0 ||
	       (errno == EACCES && file_is_ours(directory));
}

bool git_is_bare(struct arena *arena, const char *directory) {
	return is_directory(path_join(arena, directory, "objects")) &&
	       is_directory(path_join(arena, directory, "refs")) &&
	       (S_ISREG(file_type(path_join(arena, directory, "config"))) ||
		file_type(path_join(arena, directory, "HEAD")) != 0);
}

/* A command can write a .git file, so what it points to counts only if that points back. */
static void follow_git_file(struct arena *arena, const char *state, struct repository *git,
			    const char *directory) {
	const char *root = git->root;
	const char *common = follow_pointer(arena, directory, "commondir");

	if (common == NULL) {
		if (text_equal(work_tree_of(arena, state, directory), root))
			git->directory = git->common = directory;
	} else if (text_equal(path_parent(arena, directory),
			      path_join(arena, common, "worktrees")) &&
		   text_equal(follow_pointer(arena, directory, "gitdir"),
			      path_join(arena, root, ".git")) &&
		   git_is_directory(arena, common)) {
		git->directory = directory;
		git->common = common;
		if (text_equal(path_name(common), ".git"))
			git->main_root = path_parent(arena, common);
	}
}

struct repository git_discover(struct arena *arena, const char *state, const char *working) {
	struct repository git = {0};

	for (const char *root = working;; root = path_parent(arena, root)) {
		const char *dot_git = path_join(arena, root, ".git");
		mode_t type = file_type(dot_git);
		const char *pointed = S_ISREG(type) ? follow_pointer(arena, root, ".git") : NULL;

		if (pointed != NULL || (type != 0 && git_is_directory(arena, dot_git))) {
			git.root = git.main_root = root;
			if (pointed != NULL)
				follow_git_file(arena, state, &git, pointed);
			else if (S_ISDIR(type))
				git.directory = git.common = dot_git;
			return git;
		}
		if (text_equal(root, "/"))
			return git;
	}
}

const char *git_checkout_of(const struct repository *git, const char *path) {
	return path_within(path, git->root) ? git->root : git->main_root;
}

strings git_other_checkouts(struct arena *arena, const struct repository *git) {
	strings roots = {0};

	if (git->common == NULL)
		return roots;

	const char *worktrees = path_join(arena, git->common, "worktrees");
	strings names = directory_names(arena, worktrees);
	if (!text_equal(git->main_root, git->root))
		vec_push(arena, &roots, git->main_root);
	vec_each (name, &names) {
		const char *dot_git =
			follow_pointer(arena, path_join(arena, worktrees, *name), "gitdir");

		if (dot_git != NULL && file_type(dot_git) != 0 &&
		    !text_equal(path_parent(arena, dot_git), git->root))
			vec_push(arena, &roots, path_parent(arena, dot_git));
	}
	return roots;
}

const char *git_directory_of(struct arena *arena, const char *root) {
	return follow_pointer(arena, root, ".git") ?: path_join(arena, root, ".git");
}
