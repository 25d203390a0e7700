/* config.c: git's configuration files, as git reads them. */
#include "engine/git/config.h"

#include <pwd.h>
#include <string.h>

#include "engine/git/key_kinds.h"
#include "engine/git/memo.h"
#include "platform/base/fd.h"
#include "platform/base/fields.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_CONFIG = 16 << 20 };

/* Git prints "KEY\nVALUE\0" for each setting, or "KEY\0". */
static enum git_result ask_all(int fd, UNUSED const void *context, struct buffer *answer,
			       struct error *err) {
	static const char *const list[] = {"config", "--file", "-", "--no-includes",
					   "--null", "--list", NULL};
	struct stat info;

	if (fstat(fd, &info) == 0 && info.st_size > MAX_CONFIG) {
		error_set(err, 0, "it is larger than 16 MiB");
		return GIT_FAILED;
	}
	return info.st_size == 0 ? GIT_ANSWERED
				 : git_ask(&(struct git_question){list, fd}, answer, err);
}

static const char *key_of(struct arena *arena, const char *record) {
	return arena_strndup(arena, record, strcspn(record, "\n"));
}

/* Only these are remembered: any other value may hold a token, and so may a remote's URL. */
static enum git_result ask_known(int fd, const void *context, struct buffer *answer,
				 struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer all = {0};
	enum git_result result = ask_all(fd, context, &all, err);

	buffer_each_field (record, &all) {
		enum git_key_kind kind = git_key_kind(key_of(&arena, record));

		if (kind != GIT_KEY_OTHER &&
		    (kind != GIT_KEY_REMOTE || strchr(record, ':') == NULL ||
		     strstr(record, "\nfile://") != NULL))
			buffer_add_field(answer, record);
	}
	return result;
}

static void add_records(struct arena *arena, const struct buffer *answer, const char *path,
			git_settings *settings) {
	buffer_each_field (record, answer) {
		const char *value = strchr(record, '\n');

		vec_push(arena, settings,
			 (struct git_setting){
				 key_of(arena, record),
				 value != NULL ? arena_strdup(arena, value + 1) : "true", path});
	}
}

static enum git_result read_from(struct arena *arena, const struct git_source *source,
				 const char *state, const char *path, git_settings *settings,
				 struct error *err) {
	auto_buffer struct buffer answer = {0};
	enum git_result result = git_recall(state, path, source, &answer, err);

	add_records(arena, &answer, path, settings);
	return result;
}

bool git_config_parse(struct arena *arena, const char *text, git_settings *settings,
		      struct error *err) {
	auto_close int fd = file_holding(text, strlen(text));
	auto_buffer struct buffer answer = {0};

	if (fd < 0)
		return error_set(err, errno, "cannot hand it to git");
	enum git_result result = ask_all(fd, NULL, &answer, err);
	add_records(arena, &answer, NULL, settings);
	if (result == GIT_REFUSED)
		return error_set(err, 0, "git finds a fault in it");
	return result == GIT_MISSING ? error_set(err, 0, "git is not installed")
				     : result == GIT_ANSWERED;
}

enum git_result git_config_read(struct arena *arena, const char *path, git_settings *settings,
				struct error *err) {
	return read_from(arena, &(struct git_source){.ask = ask_all}, NULL, path, settings, err);
}

enum git_result git_config_recall(struct arena *arena, const char *state, const char *path,
				  git_settings *settings, struct error *err) {
	return read_from(arena, &(struct git_source){"config", ask_known}, state, path, settings,
			 err);
}

strings git_global_files(struct arena *arena, const char *home) {
	const char *config = path_xdg(arena, home, "XDG_CONFIG_HOME", ".config");
	strings files = {0};

	vec_push(arena, &files, path_join(arena, config, "git/config"));
	vec_push(arena, &files, path_join(arena, home, ".gitconfig"));
	return files;
}

strings git_shared_files(struct arena *arena, const char *home) {
	const char *named[] = {"/etc/gitconfig", env_value("GIT_CONFIG_SYSTEM"),
			       env_value("GIT_CONFIG_GLOBAL")};
	strings files = git_global_files(arena, home);

	/* The usual ones count even so, since the user's next git may have another environment. */
	for (size_t i = 0; i < COUNT(named); i++)
		if (named[i] != NULL && named[i][0] == '/')
			strings_add(arena, &files, named[i]);
	return files;
}

const char *git_config_path(struct arena *arena, const char *home, const char *base,
			    const char *value) {
	if (text_starts(value, ":(optional)"))
		value += strlen(":(optional)");

	size_t length = strcspn(value, "/");
	if (value[0] == '~' && length > 1) {
		const struct passwd *account =
			getpwnam(arena_strndup(arena, value + 1, length - 1));

		if (account != NULL)
			value = arena_printf(arena, "%s%s", account->pw_dir, value + length);
	}
	value = path_expand_home(arena, value, home);
	return value[0] == '/' ? value : path_join(arena, base, value);
}
