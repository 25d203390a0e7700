/* rows.c: the list of changes as a person reads it: folded, and with the risky ones first. */
#include "engine/changes/rows.h"

#include "platform/base/path.h"
#include "platform/base/text.h"

static struct change_row begin_row(const struct pending_change *first, size_t index) {
	struct change_row row = {*first, index};

	row.whole.size = 0;
	if (first->fold != NULL && !text_equal(first->fold, first->path)) {
		row.whole.path = first->fold;
		row.whole.kind = CHANGE_MODIFIED;
		row.whole.is_directory = true;
	}
	return row;
}

static void add_to_row(struct arena *arena, struct change_row *row,
		       const struct pending_change *change) {
	const struct pending_change *last =
		row->risks.count > 0 ? row->risks.items[row->risks.count - 1] : NULL;
	struct pending_change *whole = &row->whole;

	row->files += !change->is_directory;
	whole->size += change->size;
	whole->risk = whole->risk ?: change->risk;
	whole->barred = whole->barred ?: change->barred;
	whole->obstacle = whole->obstacle ?: change->obstacle;
	whole->conflict |= change->conflict;
	if (change->risk != NULL && !change->risk_is_shared &&
	    !(last != NULL && path_within(change->path, last->path) &&
	      text_equal(change->risk, last->risk)))
		vec_push(arena, &row->risks, change);
}

enum rank { RANK_RISKY, RANK_STUCK, RANK_PLAIN, RANKS };

static enum rank rank_of(const struct pending_change *change) {
	if (change->risk != NULL)
		return RANK_RISKY;
	return change->conflict || change->barred != NULL ? RANK_STUCK : RANK_PLAIN;
}

change_rows changes_fold(struct arena *arena, const pending_changes *changes,
			 bool (*wanted)(const struct pending_change *change)) {
	change_rows rows = {0};
	change_rows ranked = {0};
	const char *fold = NULL;

	vec_each (change, changes) {
		if (wanted != NULL && !wanted(change))
			continue;
		size_t index = (size_t)(change - changes->items);
		if (fold == NULL || change->fold != fold)
			vec_push(arena, &rows, begin_row(change, index));
		rows.items[rows.count - 1].end = index + 1;
		fold = change->fold;
		add_to_row(arena, &rows.items[rows.count - 1], change);
	}
	for (enum rank rank = 0; rank < RANKS; rank++)
		vec_each (row, &rows)
			if (rank_of(&row->whole) == rank)
				vec_push(arena, &ranked, *row);
	return ranked;
}
