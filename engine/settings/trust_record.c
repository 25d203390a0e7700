/*
 * trust_record.c: the file that keeps the user's answers about trust.
 *
 * It is {"v": 1, "files": {FILE: {"KEY ENTRY": true or false}}}.
 */
#include "engine/settings/trust_record.h"

#include <string.h>

#include "engine/settings/state_lock.h"
#include "platform/base/crypto.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"

enum { FORMAT_VERSION = 1, MAX_RECORD = 64 << 20 };

const char *trust_file(struct arena *arena, const struct places *places) {
	return path_join(arena, places->state, "trust.json");
}

cJSON *trust_record_read(const struct places *places, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *path = trust_file(&arena, places);
	const char *text = file_text(&arena, path, MAX_RECORD);

	if (text == NULL && (errno == ENOENT || errno == ENOTDIR))
		text = "{\"v\":1,\"files\":{}}";
	cJSON *record = text != NULL ? json_parse(text, strlen(text)) : NULL;
	if (json_count(record, "v") == FORMAT_VERSION && cJSON_IsObject(json_get(record, "files")))
		return record;
	cJSON_Delete(record);
	error_set(err, 0,
		  "%s is unreadable, damaged or from a newer Cordon, so nothing counts as trusted",
		  path);
	error_cure(err, "move it away, then run `cordon trust` again");
	return NULL;
}

static bool write_record(const struct places *places, const cJSON *record, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_free char *text = must(cJSON_Print(record));

	return file_replace(trust_file(&arena, places), text, strlen(text), 0600, err);
}

/* What is trusted is the text. A variable's value may be a secret, so only its hash is kept. */
const char *trust_identity(struct arena *arena, const struct entry *entry) {
	const char *key = keys[entry->key].name;
	struct error err;

	if (entry->name == NULL)
		return strings_join(arena, &(strings){(const char *[]){key, entry->text}, 2}, " ");
	if (entry->key != KEY_ENV)
		return arena_printf(arena, "%s %s %s", key, json_quote(arena, entry->name),
				    entry->text);
	if (!crypto_load(&err))
		return NULL;
	struct digest *digest = digest_begin();
	digest_add(digest, entry->text, strlen(entry->text));
	const char *text =
		arena_printf(arena, "%s %s=sha256:%s", key, entry->name, digest_hex(arena, digest));
	digest_free(digest);
	return text;
}

/* cJSON finds a member by searching, and a file may have a hundred thousand answers. */
struct record_editor {
	struct arena arena;
	cJSON *record;
	struct map files; /* of struct file_answers */
};

struct file_answers {
	cJSON *object;
	struct map by_identity;
};

static void record_editor_free(struct record_editor *editor) {
	cJSON_Delete(editor->record);
	arena_free(&editor->arena);
}

#define auto_editor __attribute__((cleanup(record_editor_free)))

static struct file_answers *answers_of(struct record_editor *editor, const char *path) {
	struct arena *arena = &editor->arena;
	struct file_answers *file = map_get(&editor->files, path);

	if (file != NULL)
		return file;
	file = arena_new(arena, struct file_answers);
	file->object = json_object_at(json_get(editor->record, "files"), path);
	json_each (answer, file->object)
		map_put(arena, &file->by_identity, arena_strdup(arena, answer->string ?: ""),
			(void *)answer);
	map_put(arena, &editor->files, path, file);
	return file;
}

/* Makes the record say what wanted does, and returns what it said. */
static struct earlier_answer swap_answer(struct record_editor *editor,
					 struct earlier_answer wanted) {
	struct file_answers *file = answers_of(editor, wanted.file);
	cJSON *old = map_get(&file->by_identity, wanted.identity);
	struct earlier_answer earlier = {wanted.file, wanted.identity, old != NULL,
					 cJSON_IsTrue(old)};

	if (old != NULL)
		cJSON_Delete(cJSON_DetachItemViaPointer(file->object, old));
	map_put(&editor->arena, &file->by_identity, wanted.identity,
		wanted.existed
			? cJSON_AddBoolToObject(file->object, wanted.identity, wanted.trusted)
			: NULL);
	return earlier;
}

bool trust_record_locked(const struct settings *settings, const entries *list, bool trusted,
			 struct arena *arena, trust_undo *undo, struct error *err) {
	auto_editor struct record_editor editor = {
		.record = trust_record_read(&settings->places, err)};

	if (editor.record == NULL)
		return false;
	vec_each (entry, list) {
		struct earlier_answer answer = {arena_strdup(arena, (*entry)->source->file),
						trust_identity(arena, *entry), true, trusted};

		if (answer.identity == NULL)
			return crypto_load(err);
		answer = swap_answer(&editor, answer);
		if (!answer.existed || answer.trusted != trusted)
			vec_push(arena, undo, answer);
	}
	return write_record(&settings->places, editor.record, err);
}

bool trust_restore_locked(const struct places *places, const trust_undo *undo, struct error *err) {
	auto_editor struct record_editor editor = {
		.record = undo->count > 0 ? trust_record_read(places, err) : NULL};

	if (editor.record == NULL)
		return undo->count == 0;
	vec_each (answer, undo)
		swap_answer(&editor, *answer);
	return write_record(places, editor.record, err);
}

bool trust_record(const struct settings *settings, const entries *list, bool trusted,
		  struct error *err) {
	auto_arena struct arena arena = {0};
	auto_close int lock = state_lock(&settings->places, err);

	return lock >= 0 &&
	       trust_record_locked(settings, list, trusted, &arena, &(trust_undo){0}, err);
}

bool trust_revoke(const struct settings *settings, size_t *count, struct error *err) {
	auto_close int lock = state_lock(&settings->places, err);
	auto_json cJSON *record = lock >= 0 ? trust_record_read(&settings->places, err) : NULL;

	if (record == NULL)
		return false;
	*count = 0;
	vec_each (source, &settings->sources) {
		if ((*source)->file == NULL)
			continue;
		auto_json cJSON *file = cJSON_DetachItemFromObjectCaseSensitive(
			json_get(record, "files"), (*source)->file);
		json_each (answer, file)
			*count += cJSON_IsTrue(answer) ? 1 : 0;
	}
	return write_record(&settings->places, record, err);
}
