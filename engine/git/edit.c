/* edit.c: comparing and changing git's configuration, key by key. */
#include "engine/git/edit.h"

#include <stdlib.h>
#include <string.h>

#include "engine/git/config.h"
#include "engine/git/lock.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { TURN_WAIT_MS = 10000 };

const char *git_config_text(struct arena *arena, int directory, const char *path,
			    struct error *err) {
	auto_close int fd = path_open_exact(directory, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	auto_buffer struct buffer text = {0};
	struct stat info;

	if (fd < 0 && errno == ENOENT)
		return "";
	if (fd >= 0 && fstat(fd, &info) == 0 && !S_ISREG(info.st_mode))
		error_set(err, 0, "it is not a plain file");
	else if (fd < 0 || !fd_read_all(fd, &text, MAX_EDITED_CONFIG))
		error_set(err, errno, errno == EFBIG ? "it is over 1 MiB" : "cannot read it");
	else if (strlen(buffer_text(&text)) != text.length)
		error_set(err, 0, "it holds a NUL byte");
	else
		return buffer_copy(arena, &text);
	return NULL;
}

bool git_config_load(struct arena *arena, const char *text, struct git_config *config,
		     struct error *err) {
	git_settings settings = {0};

	*config = (struct git_config){text};
	if (!git_config_parse(arena, text, &settings, err))
		return false;
	vec_each (setting, &settings) {
		strings *values = map_get(&config->values, setting->key);

		if (values == NULL) {
			values = arena_new(arena, strings);
			map_put(arena, &config->values, setting->key, values);
			vec_push(arena, &config->names, setting->key);
		}
		vec_push(arena, values, setting->value);
	}
	return true;
}

strings git_config_values(const struct git_config *config, const char *name) {
	const strings *values = map_get(&config->values, name);

	return values != NULL ? *values : (strings){0};
}

static bool has_key(const struct git_config *config, const struct git_key *key) {
	strings values = git_config_values(config, key->name);

	return strings_equal(&values, &key->values);
}

git_keys git_config_compare(struct arena *arena, const struct git_config *before,
			    const struct git_config *after) {
	git_keys keys = {0};

	vec_each (name, &before->names)
		if (map_get(&after->values, *name) == NULL)
			vec_push(arena, &keys, (struct git_key){*name});
	vec_each (name, &after->names) {
		struct git_key key = {*name, git_config_values(after, *name)};

		if (!has_key(before, &key))
			vec_push(arena, &keys, key);
	}
	return keys;
}

static bool run_git(const char *directory, const char *action, const char *name, const char *value,
		    struct error *err) {
	const char *arguments[] = {"config", "--file", "config", "--no-includes", action, "--",
				   name,     value,    NULL};
	auto_buffer struct buffer answer = {0};
	enum git_result result =
		git_ask(&(struct git_question){arguments, -1, .edits = directory}, &answer, err);

	return result == GIT_ANSWERED ||
	       (result != GIT_FAILED && error_set(err, 0, "git cannot write the key %s", name));
}

static const char *edit_in(struct arena *arena, const char *directory,
			   const struct git_config *config, const git_keys *keys,
			   struct error *err) {
	const char *file = path_join(arena, directory, "config");
	auto_close int fd = open(file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || !file_size_allowed(strlen(config->text)) ||
	    !fd_write_text(fd, config->text)) {
		error_set(err, errno, "cannot write %s", file);
		return NULL;
	}
	vec_each (key, keys) {
		if (has_key(config, key))
			continue;
		if (key->values.count == 0 &&
		    !run_git(directory, "--unset-all", key->name, NULL, err))
			return NULL;
		vec_each (value, &key->values)
			if (!run_git(directory,
				     value == key->values.items ? "--replace-all" : "--add",
				     key->name, *value, err))
				return NULL;
	}
	return git_config_text(arena, AT_FDCWD, file, err);
}

/* A command chose the names and values, and git has had faults in quoting them. */
static bool reads_back(const struct git_config *before, const char *text, const git_keys *keys,
		       struct error *err) {
	auto_arena struct arena arena = {0};
	struct git_config after;
	size_t wanted = 0;
	bool all = true;

	if (!git_config_load(&arena, text, &after, err))
		return false;
	vec_each (key, keys) {
		wanted += !has_key(before, key);
		all &= has_key(&after, key);
	}
	return (all && git_config_compare(&arena, before, &after).count == wanted) ||
	       error_set(err, 0, "git would read a value back as another");
}

const char *git_config_edit(struct arena *arena, const char *state, const struct git_config *config,
			    const git_keys *keys, struct error *err) {
	char *directory = path_join(arena, path_real(arena, state), "edit-XXXXXX");

	if (mkdtemp(directory) == NULL) {
		error_set(err, errno, "cannot create a directory in %s", state);
		return NULL;
	}
	const char *text = edit_in(arena, directory, config, keys, err);
	unlink(path_join(arena, directory, "config"));
	unlink(path_join(arena, directory, "config.lock"));
	rmdir(directory);
	return text != NULL && reads_back(config, text, keys, err) ? text : NULL;
}

/* Git pays no heed to the file's own mode. */
static int open_to_write(int directory, const char *name) {
	int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	int fd = openat(directory, name, flags, 0666);
	auto_close int old = fd < 0 && errno == EACCES
				     ? path_open_exact(directory, name, O_RDONLY | O_NONBLOCK)
				     : -1;
	struct stat info;

	if (old >= 0 && fstat(old, &info) == 0 && fchmod(old, info.st_mode | S_IWUSR) == 0) {
		fd = openat(directory, name, flags, 0666);
		fchmod(old, info.st_mode);
	}
	return fd;
}

/*
 * In place, where git would rename its lock. A running command can swap that lock for a file of its
 * own, and a rename takes the cover off in every sandbox; and here it is a command that says when.
 * The room is claimed first, and blank lines fill out a shorter text, so that each step is valid.
 */
static bool overwrite(int directory, const char *name, size_t old_size, const char *text,
		      struct error *err) {
	auto_close int fd = open_to_write(directory, name);
	size_t new_size = strlen(text);
	size_t size = new_size > old_size ? new_size : old_size;
	auto_free char *blank = memset(xcalloc(size + 1, 1), '\n', size);
	auto_free char *padded = xprintf("%s%s", text, blank + new_size);
	bool has_room = fd >= 0 && file_size_allowed(size) && lseek(fd, 0, SEEK_END) >= 0 &&
			fd_write(fd, blank, size - old_size);

	return (has_room && lseek(fd, 0, SEEK_SET) == 0 && fd_write(fd, padded, size) &&
		ftruncate(fd, (off_t)new_size) == 0 && fsync(fd) == 0) ||
	       error_set(err, errno, "cannot write it");
}

static bool save_locked(const char *state, int directory, const char *name, const git_keys *keys,
			struct error *err) {
	auto_arena struct arena arena = {0};
	const char *text = git_config_text(&arena, directory, name, err);
	struct git_config config;

	if (text == NULL || !git_config_load(&arena, text, &config, err))
		return false;
	const char *edited = git_config_edit(&arena, state, &config, keys, err);
	return edited != NULL &&
	       (text_equal(edited, text) || overwrite(directory, name, strlen(text), edited, err));
}

/* Git's lock gets only a brief wait, as a command may have left it. So our saves queue first. */
static int wait_for_turn(struct arena *arena, const char *state) {
	int fd = open(path_join(arena, state, "git-config.lock"), O_RDWR | O_CREAT | O_CLOEXEC,
		      0600);

	if (fd >= 0)
		fd_lock(fd, LOCK_EX, TURN_WAIT_MS);
	return fd;
}

bool git_config_save(const char *state, const char *path, const git_keys *keys, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *lock_name = arena_printf(&arena, "%s.lock", path_name(path));
	auto_close int directory = directory_open(AT_FDCWD, path_parent(&arena, path));

	if (directory < 0)
		return error_set(err, errno, "cannot open its directory");
	auto_close UNUSED int turn = wait_for_turn(&arena, state);
	auto_close int lock = git_lock(directory, lock_name, err);
	if (lock < 0)
		return false;
	fd_lock(directory, LOCK_SH, 100); /* or a run that ends could take the file for its blank */
	bool saved = save_locked(state, directory, path_name(path), keys, err);
	unlinkat(directory, lock_name, 0);
	return saved;
}
