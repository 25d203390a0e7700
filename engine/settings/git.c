/* git.c: what Cordon needs to know of git, read from its files. */
#include "engine/settings/git.h"

#include <ctype.h>
#include <string.h>

#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_POINTER = 8192, MAX_CONFIG = 1 << 20, MAX_INDEX = 256 << 20 };

static char *lower_word(struct arena *arena, const char *text) {
	char *word = arena_strndup(arena, text, strcspn(text, " \t\r\n=\"].#;"));

	for (char *each = word; *each != '\0'; each++)
		*each = (char)tolower((unsigned char)*each);
	return word;
}

static const char *read_value(struct arena *arena, const char *text) {
	auto_buffer struct buffer value = {0};

	for (bool quoted = false; *text != '\0' && (quoted || (*text != '#' && *text != ';'));
	     text++) {
		if (*text == '"')
			quoted = !quoted;
		else
			buffer_add_byte(&value, *text == '\\' && text[1] != '\0' ? *++text : *text);
	}
	return text_trim(arena, buffer_text(&value));
}

git_settings git_read_config(struct arena *arena, const char *path) {
	const char *text = file_text(arena, path, MAX_CONFIG);
	strings lines = strings_split(arena, text != NULL ? text : "", "\n");
	const char *section = "";
	git_settings settings = {0};

	vec_each (each, &lines) {
		const char *line = text_trim(arena, *each);

		while (*line == '[' && strchr(line, ']') != NULL) {
			section = lower_word(arena, line + 1);
			line = text_trim(arena, strchr(line, ']') + 1);
		}
		const char *equals = strchr(line, '=');
		if (equals != NULL && isalpha((unsigned char)*line))
			vec_push(arena, &settings,
				 (struct git_setting){section, lower_word(arena, line),
						      read_value(arena, equals + 1)});
	}
	return settings;
}

static const char *last_value(struct arena *arena, const char *path, const char *name) {
	git_settings settings = git_read_config(arena, path);
	const char *value = NULL;

	vec_each (setting, &settings)
		if (text_equal(setting->section, "core") && text_equal(setting->name, name))
			value = setting->value;
	return value;
}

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
static void follow_git_file(struct arena *arena, struct places *places, const char *directory) {
	const char *root = places->git_root;
	const char *common = follow_pointer(arena, directory, "commondir", "");

	if (common == NULL) {
		const char *tree =
			last_value(arena, path_join(arena, directory, "config"), "worktree");

		if (tree != NULL && text_equal(anchor(arena, directory, tree), root))
			places->git_directory = places->git_common = directory;
	} else if (text_equal(path_parent(arena, directory),
			      path_join(arena, common, "worktrees")) &&
		   text_equal(follow_pointer(arena, directory, "gitdir", ""),
			      path_join(arena, root, ".git")) &&
		   is_git_directory(arena, common)) {
		places->git_directory = directory;
		places->git_common = common;
		if (text_equal(path_name(common), ".git"))
			places->main_root = path_parent(arena, common);
	}
}

void git_discover(struct arena *arena, struct places *places) {
	for (const char *root = places->working;; root = path_parent(arena, root)) {
		const char *dot_git = path_join(arena, root, ".git");
		mode_t type = file_type(dot_git);
		const char *pointed =
			S_ISREG(type) ? follow_pointer(arena, root, ".git", "gitdir:") : NULL;

		if (pointed != NULL || (type != 0 && is_git_directory(arena, dot_git))) {
			places->git_root = places->main_root = root;
			if (pointed != NULL)
				follow_git_file(arena, places, pointed);
			else if (S_ISDIR(type))
				places->git_directory = places->git_common = dot_git;
			return;
		}
		if (text_equal(root, "/"))
			return;
	}
}

strings git_global_files(struct arena *arena, const struct places *places) {
	const char *config = path_xdg(arena, places->home, "XDG_CONFIG_HOME", ".config");
	strings files = {0};

	vec_push(arena, &files, path_join(arena, config, "git/config"));
	vec_push(arena, &files, path_join(arena, places->home, ".gitconfig"));
	return files;
}

const char *git_config_path(struct arena *arena, const struct places *places,
			    const char *config_path, const char *value) {
	if (text_starts(value, "~/"))
		return path_absolute(arena, places->home, value + 2);
	return path_absolute(arena, path_parent(arena, config_path), value);
}

bool git_is_untracked(const char *root, const char *path) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer index = {0};
	const char *name = path_below(path, root);
	const char *directory = follow_pointer(&arena, root, ".git", "gitdir:");

	if (directory == NULL)
		directory = path_join(&arena, root, ".git");
	if (!file_read(path_join(&arena, directory, "index"), &index, MAX_INDEX))
		return errno == ENOENT;

	/* A split index keeps names elsewhere, and version 4 shortens them: then assume not. */
	strings files = directory_names(&arena, directory);
	vec_each (file, &files)
		if (text_starts(*file, "sharedindex."))
			return false;
	return index.length > 12 && index.data[7] < 4 &&
	       text_equal(path_real(&arena, path), path) &&
	       memmem(index.data, index.length, name, strlen(name) + 1) == NULL;
}

static bool ignores(struct arena *arena, const char *file, const char *base, const char *path) {
	const char *text = file_text(arena, file, MAX_CONFIG);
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

static const char *global_excludes(struct arena *arena, const struct places *places) {
	strings configs = git_global_files(arena, places);
	const char *file = path_join(arena, path_parent(arena, configs.items[0]), "ignore");

	vec_each (config, &configs) {
		const char *value = last_value(arena, *config, "excludesfile");

		if (value != NULL && (value[0] == '/' || text_starts(value, "~/")))
			file = git_config_path(arena, places, *config, value);
	}
	return file;
}

bool git_ignore_local_file(const struct places *places, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};
	const char *path = places->local_file;

	if (places->git_root == NULL)
		return true;
	const char *root =
		path_within(path, places->git_root) ? places->git_root : places->main_root;
	const char *excludes = global_excludes(&arena, places);
	if (ignores(&arena, excludes, root, path) ||
	    (places->git_common != NULL &&
	     ignores(&arena, path_join(&arena, places->git_common, "info/exclude"), root, path)))
		return true;
	for (const char *base = path; !text_equal(base, root) && !text_equal(base, "/");) {
		base = path_parent(&arena, base);
		if (ignores(&arena, path_join(&arena, base, ".gitignore"), base, path))
			return true;
	}

	if (!file_read(excludes, &text, MAX_CONFIG) && errno != ENOENT)
		return error_set(err, errno, "cannot read %s", excludes);
	if (text.length > 0 && text.data[text.length - 1] != '\n')
		buffer_add_byte(&text, '\n');
	buffer_add_text(&text, "**/.claude/settings.local.json\n");
	return file_replace(excludes, text.data, text.length, 0666, err);
}
