/* index.c: what a repository tracks. */
#include "engine/git/index.h"

#include <string.h>
#include <unistd.h>

#include "engine/git/memo.h"
#include "engine/git/repository.h"
#include "platform/base/directory.h"
#include "platform/base/fields.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_SCANNED = 256 << 20, MAX_ASKED = 2000 };

bool git_is_untracked(const char *root, const char *path) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer answer = {0};
	const char *name = path_below(path, root);
	/* By its first component: git would track a link or a submodule on the way. */
	const char *top = arena_strndup(&arena, name, strcspn(name, "/"));
	const char *const list[] = {"--literal-pathspecs", "ls-files", "-z", "--", top, NULL};
	struct error err;

	if (git_ask(&(struct git_question){list, -1, root}, &answer, &err) != GIT_ANSWERED)
		return false;
	buffer_each_field (tracked, &answer)
		if (path_within(name, tracked))
			return false;
	return true;
}

static const char submodule_mode[] = {0, 0, (char)0xe0, 0};

/* By its one byte that is not zero: memmem() crawls through an index's many zeros. */
static bool has_submodule_mode(const char *bytes, size_t size) {
	for (size_t at = 2; at + 1 < size; at++) {
		const char *found = memchr(bytes + at, submodule_mode[2], size - 1 - at);

		if (found == NULL)
			return false;
		if (memcmp(found - 2, submodule_mode, sizeof(submodule_mode)) == 0)
			return true;
		at = (size_t)(found - bytes);
	}
	return false;
}

/*
 * An index changes often, and listing 100,000 entries takes git 0.1 s. But every version of it
 * holds a submodule's mode as those four bytes, so without them there is nothing to ask.
 */
static bool may_have_submodules(int fd, const char *root) {
	auto_arena struct arena arena = {0};
	strings files = directory_names(&arena, git_directory_of(&arena, root));
	char chunk[65536];

	vec_each (file, &files)
		if (text_starts(*file, "sharedindex."))
			return true;
	for (off_t at = 0; at < MAX_SCANNED;
	     at += (off_t)(sizeof(chunk) - sizeof(submodule_mode))) {
		ssize_t size = pread(fd, chunk, sizeof(chunk), at);

		if (size < 0 || has_submodule_mode(chunk, (size_t)size))
			return true;
		if ((size_t)size < sizeof(chunk))
			return false;
	}
	return true;
}

/* Git prints "MODE OBJECT STAGE\tPATH\0" for each entry. */
static enum git_result ask_submodules(int fd, const void *root, struct buffer *answer,
				      struct error *err) {
	static const char *const list[] = {"ls-files", "-z", "--stage", NULL};
	auto_buffer struct buffer all = {0};

	if (!may_have_submodules(fd, root))
		return GIT_ANSWERED;

	enum git_result result = git_ask(&(struct git_question){list, -1, root}, &all, err);

	buffer_each_field (entry, &all) {
		const char *tab = text_starts(entry, "160000 ") ? strchr(entry, '\t') : NULL;

		if (tab != NULL)
			buffer_add_field(answer, tab + 1);
	}
	return result;
}

enum git_result git_index_submodules(struct arena *arena, const char *state, const char *root,
				     strings *paths, struct error *err) {
	auto_buffer struct buffer answer = {0};
	const char *index = path_join(arena, git_directory_of(arena, root), "index");
	enum git_result result = git_recall(
		state, index, &(struct git_source){"index", ask_submodules, root}, &answer, err);

	buffer_each_field (path, &answer)
		vec_push(arena, paths, arena_strdup(arena, path));
	return result;
}

strings git_modified_among(struct arena *arena, const char *root, const strings *names) {
	strings words = strings_split(arena, "--literal-pathspecs ls-files -z --modified --", " ");
	auto_buffer struct buffer answer = {0};
	strings modified = {0};
	struct error err;

	vec_each (name, names)
		vec_push(arena, &words, *name);
	if (names->count == 0 || names->count > MAX_ASKED ||
	    git_ask(&(struct git_question){words.items, -1, root}, &answer, &err) != GIT_ANSWERED)
		return *names;
	buffer_each_field (name, &answer)
		vec_push(arena, &modified, arena_strdup(arena, name));
	return modified;
}
