/* edit.h: one edit of a settings file, and its reverse. */
#pragma once

#include "engine/settings/settings.h"

enum edit_action { EDIT_SET, EDIT_UNSET, EDIT_ADD, EDIT_REMOVE };

struct edit {
	enum edit_action action;
	enum key_id key;
	const char *name;  /* in a map, such as env; else NULL */
	const char *value; /* JSON; NULL for EDIT_UNSET */
};

typedef VEC(struct edit) edits;

struct edit edit_add_text(struct arena *arena, enum key_id key, const char *text);
struct edit edit_set_flag(enum key_id key, bool value);
/* The edit that takes the entry out of its file. */
struct edit edit_delete(struct arena *arena, const struct entry *entry);

/* If the edit changes anything, its reverse is added to undo. */
bool edit_apply(struct arena *arena, struct document *document, const struct edit *edit,
		edits *undo, struct error *err);

/* What an edit that set a whole list has dropped from it, as JSON; reverse is from edit_apply(). */
strings edit_dropped_items(struct arena *arena, const struct edit *edit,
			   const struct edit *reverse);

/* After loading anew: the entries that a saved edit stands for. */
entries edit_entries(struct arena *arena, const struct settings *settings, enum scope scope,
		     const struct edit *edit);
/* After loading anew: why an edit that was saved does not take effect, or NULL. */
const char *edit_obstacle(const struct settings *settings, enum scope scope,
			  const struct edit *edit);
