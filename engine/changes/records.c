/* records.c: what runs note down for a source, by path. */
#include "engine/changes/records.h"

#include <string.h>
#include <sys/file.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"

enum { VERSION = 1, MAX_FILE = 64 << 20, LOCK_WAIT_MS = 10000 };

static const char *file_of(struct arena *arena, const struct places *places,
			   const struct change_source *source) {
	return arena_printf(arena, "%s/%s.json", changes_directory(arena, places), source->name);
}

cJSON *records_load(const struct places *places, const struct change_source *source,
		    struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};
	const char *file = file_of(&arena, places, source);

	if (!file_read(file, &text, MAX_FILE)) {
		if (errno == ENOENT)
			return cJSON_CreateObject();
		error_set(err, errno, "cannot read %s", file);
		return NULL;
	}

	auto_json cJSON *json = json_parse(buffer_text(&text), text.length);
	if (json_count(json, "version") == VERSION && cJSON_IsObject(json_get(json, "paths")))
		return cJSON_DetachItemViaPointer(json, json_get(json, "paths"));
	error_set(err, 0, "%s is damaged, or was written by another version of Cordon", file);
	error_cure(err, "use that version, or remove the file");
	return NULL;
}

static bool save(const char *file, cJSON *records, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_json cJSON *json = cJSON_CreateObject();

	json_put_count(json, "version", VERSION);
	cJSON_AddItemReferenceToObject(json, "paths", records);

	const char *text = json_print(&arena, json);
	if (cJSON_GetArraySize(records) > MAX_RECORDS)
		return error_set(err, 0, "more than %d paths would wait", MAX_RECORDS);

	return file_replace(file, text, strlen(text), 0600, err);
}

/* Not under the project's lock, which a long apply holds: a run must not wait for that. */
bool records_edit(const struct places *places, const struct change_source *source,
		  const cJSON *edits, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *directory = changes_directory(&arena, places);
	auto_close int lock = make_directories(directory, 0700)
				      ? open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
				      : -1;

	if (lock < 0 || !fd_lock(lock, LOCK_EX, LOCK_WAIT_MS)) {
		error_set(err, errno, "cannot lock %s", directory);
		return error_cure(err, "if another Cordon is stopped, continue it (fg) or end it");
	}

	auto_json cJSON *records = records_load(places, source, err);
	bool changed = false;
	if (records == NULL)
		return false;
	json_each (edit, edits) {
		changed |= !cJSON_Compare(json_get(records, edit->string), edit, true);
		cJSON_DeleteItemFromObjectCaseSensitive(records, edit->string);
		if (!cJSON_IsNull(edit))
			cJSON_AddItemToObject(records, edit->string, cJSON_Duplicate(edit, true));
	}
	return !changed || save(file_of(&arena, places, source), records, err);
}

void records_prune(struct review *review, const struct change_source *source,
		   const cJSON *records) {
	auto_json cJSON *edits = cJSON_CreateObject();
	struct map listed = {0};

	if (review_journal_has(review, source))
		return;
	vec_each (change, &review->changes)
		if (change->source == source)
			map_mark(&review->arena, &listed, change->path);
	json_each (record, records)
		if (map_get(&listed, record->string) == NULL)
			cJSON_AddNullToObject(edits, record->string);
	if (edits->child != NULL)
		records_edit(&review->paths->settings->places, source, edits, &(struct error){0});
}
