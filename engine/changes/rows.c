/* rows.c: the list of changes as a person reads it: folded, and with the risky ones first. */
#include "engine/changes/rows.h"

#include "engine/changes/risk.h"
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

/* The risky directories above the change at hand, outermost first. */
typedef VEC(const struct pending_change *) risks_above;

static bool is_new_risk(struct arena *arena, risks_above *above,
			const struct pending_change *change) {
	while (above->count > 0 && !path_within(change->path, above->items[above->count - 1]->path))
		above->count--;
	vec_each (directory, above)
		if (change->risk == risk_outside || text_equal(change->risk, (*directory)->risk))
			return false;
	vec_push(arena, above, change);
	return true;
}

static void add_to_row(struct change_row *row, const struct pending_change *change) {
	struct pending_change *whole = &row->whole;

	row->files += !change->is_directory;
	whole->size += change->size;
	whole->risk = whole->risk ?: change->risk;
	whole->barred = whole->barred ?: change->barred;
	/* A directory comes first, but what stays in it has the reason. */
	if (whole->obstacle == OBSTACLE_NONE || whole->obstacle == OBSTACLE_CONTENT)
		whole->obstacle = change->obstacle ?: whole->obstacle;
	whole->conflict |= change->conflict;
	if (change->conflict && !change->conflict_is_shared && row->conflicts++ == 0)
		row->first_conflict = change;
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
	risks_above above = {0};
	const char *fold = NULL;

	vec_each (change, changes) {
		if (wanted != NULL && !wanted(change))
			continue;
		size_t index = (size_t)(change - changes->items);
		if (fold == NULL || change->fold != fold) {
			vec_push(arena, &rows, begin_row(change, index));
			above.count = 0;
		}
		fold = change->fold;

		struct change_row *row = &rows.items[rows.count - 1];
		row->end = index + 1;
		add_to_row(row, change);
		if (change->risk != NULL && !change->risk_is_shared &&
		    is_new_risk(arena, &above, change))
			vec_push(arena, &row->risks, change);
	}
	for (enum rank rank = 0; rank < RANKS; rank++)
		vec_each (row, &rows)
			if (rank_of(&row->whole) == rank)
				vec_push(arena, &ranked, *row);
	return ranked;
}
