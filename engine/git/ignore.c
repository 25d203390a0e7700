/* ignore.c: keeping a file out of git. */
#include "engine/git/ignore.h"

#include "engine/git/ask.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_IGNORE_FILE = 1 << 20 };

static bool is_ignored(const char *root, const char *home, const char *path) {
	const char *const check[] = {"check-ignore", "--quiet", "--no-index", "--", path, NULL};
	auto_buffer struct buffer answer = {0};
	struct error err;

	return git_ask(&(struct git_question){check, -1, root, home}, &answer, &err) ==
	       GIT_ANSWERED;
}

/* Asked outside the repository, whose configuration must not choose a file for us to write. */
static const char *global_excludes(struct arena *arena, const char *home) {
	static const char *const get[] = {"config", "--null", "--get", "core.excludesFile", NULL};
	auto_buffer struct buffer answer = {0};
	struct error err;

	if (git_ask(&(struct git_question){get, -1, NULL, home}, &answer, &err) == GIT_ANSWERED &&
	    (text_starts(buffer_text(&answer), "/") || text_starts(buffer_text(&answer), "~/")))
		return path_expand_home(arena, buffer_copy(arena, &answer), home);
	return path_join(arena, path_xdg(arena, home, "XDG_CONFIG_HOME", ".config"), "git/ignore");
}

bool git_ignore(const struct repository *git, const char *home, const char *path,
		const char *pattern, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};

	if (git->root == NULL || is_ignored(git_checkout_of(git, path), home, path))
		return true;

	const char *excludes = global_excludes(&arena, home);
	if (!file_read(excludes, &text, MAX_IGNORE_FILE) && errno != ENOENT)
		return error_set(err, errno, "cannot read %s", excludes);
	/* Git may be missing, or the repository may say otherwise: once is enough. */
	strings lines = strings_split(&arena, buffer_text(&text), "\r\n");
	if (strings_contain(&lines, pattern))
		return true;
	if (text.length > 0 && text.data[text.length - 1] != '\n')
		buffer_add_byte(&text, '\n');
	buffer_printf(&text, "%s\n", pattern);
	return file_replace(excludes, text.data, text.length, 0666, err);
}
