/* repository.c: where a repository's parts lie. */
#include "engine/git/repository.h"

#include <string.h>

#include "engine/git/config.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_POINTER = 8192 };

static const char *anchor(struct arena *arena, const char *directory, const char *path) {
	return path_real(arena, path[0] == '/' ? path : path_join(arena, directory, path));
}

/* Where a file that holds prefix and a path points, or NULL. */
static const char *follow_pointer(struct arena *arena, const char *directory, const char *name,
				  const char *prefix) {
	const char *text = file_text(arena, path_join(arena, directory, name), MAX_POINTER);

	if (text == NULL || !text_starts(text, prefix))
		return NULL;
	return anchor(arena, directory, text_trim(arena, text + strlen(prefix)));
}

/* A command may remove HEAD, to make the next one miss the root's settings, but not config. */
static bool is_git_directory(struct arena *arena, const char *directory) {
	return file_type(path_join(arena, directory, "HEAD")) != 0 ||
	       file_type(path_join(arena, directory, "config")) != 0 ||
	       (errno == EACCES && file_is_ours(directory));
}

/* A command can write a .git file, so what it points to counts only if that points back. */
static void follow_git_file(struct arena *arena, struct repository *git, const char *directory) {
	const char *root = git->root;
	const char *common = follow_pointer(arena, directory, "commondir", "");

	if (common == NULL) {
		const char *tree =
			git_core_value(arena, path_join(arena, directory, "config"), "worktree");

		if (tree != NULL && text_equal(anchor(arena, directory, tree), root))
			git->directory = git->common = directory;
	} else if (text_equal(path_parent(arena, directory),
			      path_join(arena, common, "worktrees")) &&
		   text_equal(follow_pointer(arena, directory, "gitdir", ""),
			      path_join(arena, root, ".git")) &&
		   is_git_directory(arena, common)) {
		git->directory = directory;
		git->common = common;
		if (text_equal(path_name(common), ".git"))
			git->main_root = path_parent(arena, common);
	}
}

struct repository git_discover(struct arena *arena, const char *working) {
	struct repository git = {0};

	for (const char *root = working;; root = path_parent(arena, root)) {
		const char *dot_git = path_join(arena, root, ".git");
		mode_t type = file_type(dot_git);
		const char *pointed =
			S_ISREG(type) ? follow_pointer(arena, root, ".git", "gitdir:") : NULL;

		if (pointed != NULL || (type != 0 && is_git_directory(arena, dot_git))) {
			git.root = git.main_root = root;
			if (pointed != NULL)
				follow_git_file(arena, &git, pointed);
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

const char *git_directory_of(struct arena *arena, const char *root) {
	return follow_pointer(arena, root, ".git", "gitdir:") ?: path_join(arena, root, ".git");
}
