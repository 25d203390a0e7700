/* idle.h: the entries that do nothing, and why. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/settings/edit.h"

typedef VEC(struct idle_entry) idle_entries;

/* Every entry that does nothing, each written one once. */
idle_entries idle_find(struct arena *arena, const struct paths *paths);
/*
 * For an edit that was saved and that edit_obstacle() passes: what the other rules or the disk make
 * of it. The reason is NULL if it counts, or will once its path exists.
 */
struct idle_entry idle_after_edit(struct arena *arena, const struct paths *paths, enum scope scope,
				  const struct edit *edit);
/* For a saved edit that hides a path which is not there, and so may be mistyped: that; or NULL. */
const char *idle_awaited_path(const struct settings *settings, enum scope scope,
			      const struct edit *edit);
