/*
 * held_keys.c: git keys that a project's commands have set, and that only they see.
 *
 * Each configuration file has its record in git-keys/, among the project's changes. Version 1 has:
 *   version, file
 *   directory  the identity of the file's directory: a new clone in its place inherits nothing
 *   keys       for each, its file, name and values, and in "was" the host's when it was held
 *   real, view a hash of the host's file, and that file with the keys, so that a start runs no git
 */
#include "engine/changes/held_keys.h"

#include <string.h>

#include "engine/changes/change.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/json.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/text_id.h"
#include "platform/stamp.h"

enum { FORMAT_VERSION = 1, MAX_RECORD = 16 << 20, LOCK_WAIT_MS = 10000 };

struct record {
	const char *path, *file;
	held_keys keys;
	const char *real, *view;
};

static const char *directory_of(struct arena *arena, const struct places *places) {
	return path_join(arena, changes_directory(arena, places), "git-keys");
}

static const char *record_path(struct arena *arena, const struct places *places, const char *file) {
	return arena_printf(arena, "%s/%s.json", directory_of(arena, places), text_id(arena, file));
}

/* Byte for byte, as git has them: the other JSON helpers would repair what is not UTF-8. */
static void put_values(cJSON *object, const char *name, const strings *values) {
	cJSON *array = cJSON_AddArrayToObject(object, name);

	vec_each (value, values)
		cJSON_AddItemToArray(array, cJSON_CreateString(*value));
}

void held_keys_to_json(cJSON *object, const held_keys *list) {
	cJSON *array = cJSON_AddArrayToObject(object, "keys");

	vec_each (held, list) {
		cJSON *key = cJSON_CreateObject();

		cJSON_AddStringToObject(key, "file", held->file);
		cJSON_AddStringToObject(key, "name", held->key.name);
		put_values(key, "values", &held->key.values);
		put_values(key, "was", &held->was);
		cJSON_AddItemToArray(array, key);
	}
}

held_keys held_keys_from_json(struct arena *arena, const cJSON *object) {
	held_keys list = {0};

	json_each (key, json_get(object, "keys"))
		vec_push(arena, &list,
			 (struct held_key){arena_strdup(arena, json_text_or_empty(key, "file")),
					   {arena_strdup(arena, json_text_or_empty(key, "name")),
					    json_strings(arena, key, "values")},
					   json_strings(arena, key, "was")});
	return list;
}

static bool load(struct arena *arena, const char *path, struct record *record, struct error *err) {
	const char *text = file_text(arena, path, MAX_RECORD);

	*record = (struct record){path};
	if (text == NULL)
		return errno == ENOENT || error_set(err, errno, "cannot read %s", path);

	auto_json cJSON *json = json_parse(text, strlen(text));
	const char *file = arena_copy(arena, json_text(json, "file"));
	if (json_count(json, "version") != FORMAT_VERSION || file == NULL) {
		error_set(err, 0, "%s is damaged, or from a later Cordon", path);
		return error_cure(err,
				  "use that release, or remove the file to forget the held keys");
	}
	if (!text_equal(json_text(json, "directory"),
			file_identity(arena, path_parent(arena, file))))
		return true;
	record->file = file;
	record->real = arena_copy(arena, json_text(json, "real"));
	record->view = arena_strdup(arena, json_text_or_empty(json, "view"));
	record->keys = held_keys_from_json(arena, json);
	return true;
}

static bool store(struct arena *arena, const struct record *record, struct error *err) {
	auto_json cJSON *json = cJSON_CreateObject();

	if (record->keys.count == 0)
		return unlink(record->path) == 0 || errno == ENOENT ||
		       error_set(err, errno, "cannot remove %s", record->path);
	json_put_count(json, "version", FORMAT_VERSION);
	cJSON_AddStringToObject(json, "file", record->file);
	json_put_text(json, "directory", file_identity(arena, path_parent(arena, record->file)));
	held_keys_to_json(json, &record->keys);
	json_put_text(json, "real", record->real);
	cJSON_AddStringToObject(json, "view", record->view);

	const char *text = json_print(arena, json);
	if (strlen(text) > MAX_RECORD)
		return error_set(err, EFBIG, "cannot save %s", record->path);
	return file_replace(record->path, text, strlen(text), 0600, err);
}

static void keep_if_different(struct arena *arena, held_keys *kept, struct held_key held,
			      const struct git_config *real) {
	strings now = git_config_values(real, held.key.name);

	if (!strings_equal(&now, &held.key.values))
		vec_push(arena, kept, held);
}

static held_keys merge(struct arena *arena, const struct record *record,
		       const struct git_config *real, const git_keys *hold, const strings *drop) {
	struct map replaced = {0};
	held_keys kept = {0};

	vec_each (key, hold)
		map_mark(arena, &replaced, key->name);
	vec_each (name, drop)
		map_mark(arena, &replaced, *name);
	vec_each (held, &record->keys)
		if (map_get(&replaced, held->key.name) == NULL)
			keep_if_different(arena, &kept, *held, real);
	vec_each (key, hold)
		keep_if_different(
			arena, &kept,
			(struct held_key){record->file, *key, git_config_values(real, key->name)},
			real);
	return kept;
}

static bool make_view(struct arena *arena, const char *state, struct record *record,
		      const struct git_config *real, struct error *err) {
	git_keys kept = {0};
	size_t count = 0;

	vec_each (held, &record->keys) {
		vec_push(arena, &kept, held->key);
		count += held->key.values.count ?: 1;
	}
	if (count > MAX_HELD_VALUES) {
		error_set(err, 0, "at most %d values can wait for one file", MAX_HELD_VALUES);
		return error_cure(err, "apply or discard some with `cordon changes`");
	}
	record->real = text_id(arena, real->text);
	record->view = count == 0 ? real->text : git_config_edit(arena, state, real, &kept, err);
	return record->view != NULL;
}

/* Also brings the record into line with the host's file. */
static bool update(struct arena *arena, const struct places *places, const char *file,
		   const git_keys *hold, const strings *drop, struct record *record,
		   struct error *err) {
	const char *directory = directory_of(arena, places);
	auto_close int lock =
		make_directories(directory, 0700) ? open(directory, O_RDONLY | O_CLOEXEC) : -1;
	struct git_config real;

	if (lock < 0 || !fd_lock(lock, LOCK_EX, LOCK_WAIT_MS))
		return error_set(err, errno, "cannot lock %s", directory);

	const char *text = git_config_text(arena, AT_FDCWD, file, err);
	if (text == NULL || !git_config_load(arena, text, &real, err) ||
	    !load(arena, record_path(arena, places, file), record, err))
		return false;
	record->file = file;
	record->keys = merge(arena, record, &real, hold ?: &(git_keys){0}, drop ?: &(strings){0});
	return make_view(arena, places->state, record, &real, err) && store(arena, record, err);
}

bool held_keys_update(const struct places *places, const char *file, const git_keys *hold,
		      const strings *drop, struct error *err) {
	auto_arena struct arena arena = {0};
	struct record record;

	if ((hold == NULL || hold->count == 0) && file_type(record_path(&arena, places, file)) == 0)
		return true;
	return update(&arena, places, file, hold, drop, &record, err);
}

const char *held_keys_view(struct arena *arena, const struct places *places, const char *file,
			   const char *real, struct error *err) {
	struct record record;

	if (!load(arena, record_path(arena, places, file), &record, err))
		return NULL;
	if (record.keys.count == 0)
		return real;
	if (text_equal(record.real, text_id(arena, real)) ||
	    update(arena, places, file, NULL, NULL, &record, err))
		return record.view;
	return NULL;
}

bool held_keys_list(struct arena *arena, const struct places *places, held_keys *list,
		    struct error *err) {
	const char *directory = directory_of(arena, places);
	strings names = directory_names(arena, directory);

	vec_each (name, &names) {
		struct record record;
		struct error ignored; /* the host's file may be broken for now */

		if (!text_ends(*name, ".json"))
			continue;
		if (!load(arena, path_join(arena, directory, *name), &record, err))
			return false;
		if (record.keys.count == 0) {
			unlink(record.path);
			continue;
		}
		const char *real = git_config_text(arena, AT_FDCWD, record.file, &ignored);
		if (real != NULL && !text_equal(record.real, text_id(arena, real)))
			update(arena, places, record.file, NULL, NULL, &record, &ignored);
		vec_each (held, &record.keys)
			vec_push(arena, list, *held);
	}
	return true;
}
