/* ignore.c: keeping a file out of git. */
#include "engine/git/ignore.h"

#include <string.h>

#include "engine/git/config.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_IGNORE_FILE = 1 << 20 };

static bool ignores(struct arena *arena, const char *file, const char *base, const char *path) {
	const char *text = file_text(arena, file, MAX_IGNORE_FILE);
	strings lines = strings_split(arena, text != NULL ? text : "", "\r\n");
	bool ignored = false;

	vec_each (each, &lines) {
		const char *line = text_trim(arena, *each + (**each == '!'));
		const char *slash = strchr(line, '/');
		bool anchored = slash != NULL && slash[1] != '\0';

		if (*line != '#' && *line != '\0' &&
		    glob_covers(arena_printf(arena, "%s/%s%s", glob_escape(arena, base),
					     anchored ? "" : "**/", line),
				path))
			ignored = **each != '!';
	}
	return ignored;
}

static const char *global_excludes(struct arena *arena, const char *home) {
	strings configs = git_global_files(arena, home);
	const char *file = path_join(arena, path_parent(arena, configs.items[0]), "ignore");

	vec_each (config, &configs) {
		const char *value = git_core_value(arena, *config, "excludesfile");

		if (value != NULL && (value[0] == '/' || text_starts(value, "~/")))
			file = git_config_path(arena, home, *config, value);
	}
	return file;
}

bool git_ignore(const struct repository *git, const char *home, const char *path,
		const char *pattern, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};

	if (git->root == NULL)
		return true;
	const char *root = git_checkout_of(git, path);
	const char *excludes = global_excludes(&arena, home);
	if (ignores(&arena, excludes, root, path) ||
	    (git->common != NULL &&
	     ignores(&arena, path_join(&arena, git->common, "info/exclude"), root, path)))
		return true;
	for (const char *base = path; !text_equal(base, root) && !text_equal(base, "/");) {
		base = path_parent(&arena, base);
		if (ignores(&arena, path_join(&arena, base, ".gitignore"), base, path))
			return true;
	}

	if (!file_read(excludes, &text, MAX_IGNORE_FILE) && errno != ENOENT)
		return error_set(err, errno, "cannot read %s", excludes);
	if (text.length > 0 && text.data[text.length - 1] != '\n')
		buffer_add_byte(&text, '\n');
	buffer_printf(&text, "%s\n", pattern);
	return file_replace(excludes, text.data, text.length, 0666, err);
}
