/* change_list.h: printing the changes that wait, and their diffs. */
#pragma once

#include "engine/changes/change.h"

void print_changes(struct review *review);
void print_changes_json(const struct review *review);
/* Of the named changes. Says why if it returns false. */
bool print_diffs(struct review *review);
/* Says of each named change that still waits why it does. */
void say_obstacles(struct review *review, const char *verb);
/* As in "3 changes". */
const char *count_text(struct arena *arena, size_t count, const char *noun);

/* Its name, with a slash if it is a directory. */
const char *change_label(struct arena *arena, const struct review *review,
			 const struct pending_change *change);
const char *obstacle_text(struct arena *arena, const struct review *review,
			  const struct pending_change *change, const char *verb);
