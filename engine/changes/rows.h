/* rows.h: the list of changes as a person reads it: folded, and with the risky ones first. */
#pragma once

#include "engine/changes/change.h"

/* One change, or all of those in a new tree, a deleted tree or a git directory. */
struct change_row {
	/* Stands for them all: their size, and any risk, bar, conflict or obstacle of theirs. */
	struct pending_change whole;
	size_t first, end; /* their places in the list */
	size_t files, conflicts;
	const struct pending_change *first_conflict; /* or NULL */
	VEC(const struct pending_change *) risks;    /* the top of each risky place inside */
};
typedef VEC(struct change_row) change_rows;

/* Of the changes that wanted picks; NULL picks all. */
change_rows changes_fold(struct arena *arena, const pending_changes *changes,
			 bool (*wanted)(const struct pending_change *change));
