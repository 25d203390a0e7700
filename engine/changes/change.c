/* change.c: a change that waits for a person. */
#include "engine/changes/change.h"

#include "platform/base/directory.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

const char *const change_kind_names[] = {
	[CHANGE_ADDED] = "added", [CHANGE_MODIFIED] = "modified", [CHANGE_DELETED] = "deleted"};

const char *changes_directory(struct arena *arena, const struct places *places) {
	return arena_printf(arena, "%s/changes/%s", path_real(arena, places->state),
			    places->project_id);
}

strings changes_journals(struct arena *arena, const struct places *places) {
	const char *applied = path_join(arena, changes_directory(arena, places), "applied");
	strings journals = directory_subdirectories(arena, applied);

	vec_each (journal, &journals)
		*journal = path_join(arena, applied, *journal);
	return journals;
}

bool review_journal_has(struct review *review, const struct change_source *source) {
	return review->journal != NULL &&
	       file_type(path_join(&review->arena, review->journal, source->name)) != 0;
}

void changes_mark_done(const change_set *changes) {
	vec_each (change, changes)
		(*change)->done = true;
}

const char *change_name(struct arena *arena, const struct places *places,
			const struct pending_change *change) {
	const char *name = change->key ?: places_shorten(arena, places, change->path);

	/* A directory named "~" must not pass for the home directory. */
	return name[0] == '~' && text_equal(path_join(arena, places->working, name), change->path)
		       ? path_join(arena, ".", name)
		       : name;
}

void review_progress(const struct review *review, enum review_work work, size_t done,
		     size_t total) {
	if (review->options.progress != NULL)
		review->options.progress(work, done, total);
}

size_t changes_unit_end(const pending_changes *changes, size_t start) {
	const char *unit = changes->items[start].unit;
	size_t end = start + 1;

	while (unit != NULL && end < changes->count && changes->items[end].unit == unit)
		end++;
	return end;
}
