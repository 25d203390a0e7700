/* config.c: reading git's configuration files. */
#include "engine/git/config.h"

#include <ctype.h>
#include <string.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_CONFIG = 1 << 20 };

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

const char *git_core_value(struct arena *arena, const char *path, const char *name) {
	git_settings settings = git_read_config(arena, path);
	const char *value = NULL;

	vec_each (setting, &settings)
		if (text_equal(setting->section, "core") && text_equal(setting->name, name))
			value = setting->value;
	return value;
}

strings git_global_files(struct arena *arena, const char *home) {
	const char *config = path_xdg(arena, home, "XDG_CONFIG_HOME", ".config");
	strings files = {0};

	vec_push(arena, &files, path_join(arena, config, "git/config"));
	vec_push(arena, &files, path_join(arena, home, ".gitconfig"));
	return files;
}

const char *git_config_path(struct arena *arena, const char *home, const char *config_path,
			    const char *value) {
	return path_absolute(arena, path_parent(arena, config_path),
			     path_expand_home(arena, value, home));
}
