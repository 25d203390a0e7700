/* save.h: changing a settings file: one value at a time, and never half-way. */
#pragma once

#include "engine/events/notice.h"
#include "engine/settings/settings.h"
#include "engine/settings/trust.h"

enum edit_action { EDIT_SET, EDIT_UNSET, EDIT_ADD, EDIT_REMOVE };

struct edit {
	enum edit_action action;
	enum key_id key;
	const char *name;  /* in a map, such as env; else NULL */
	const char *value; /* JSON; NULL for EDIT_UNSET */
};

typedef VEC(struct edit) edits;

struct change {
	enum scope scope; /* local, project or user */
	const char *file; /* NULL: that scope's usual file */
	edits edits;
	/* An undo trusts nothing that it adds, but puts these answers back. */
	bool is_undo;
	trust_undo trust;
};

struct edit edit_add_text(struct arena *arena, enum key_id key, const char *text);
struct edit edit_set_flag(enum key_id key, bool value);
/* The edit that takes the entry out of its file. */
struct edit edit_delete(struct arena *arena, const struct entry *entry);

/* Whether the scope may say this, and it is valid. Changes nothing. */
bool edit_check(struct arena *arena, const struct settings *settings, enum scope scope,
		const struct edit *edit, struct notice *objection);

const char *settings_file(const struct settings *settings, enum scope scope);

/*
 * Applies all the edits or none, and trusts what they add. undo receives the edits that reverse
 * them: none if the file already said all that.
 */
bool settings_save(const struct settings *settings, const struct change *change,
		   struct arena *arena, struct change *undo, struct error *err);
/* After loading anew: the entries that a saved edit stands for. */
entries edit_entries(struct arena *arena, const struct settings *settings, enum scope scope,
		     const struct edit *edit);
/* After loading anew: why an edit that was saved does not take effect, or NULL. */
const char *edit_obstacle(const struct settings *settings, const struct change *change,
			  const struct edit *edit);

/* The same care for keys that are not ours. edit_document sets *changed if it did anything. */
bool settings_rewrite(const struct settings *settings, enum scope scope, const char *file,
		      bool (*edit_document)(struct document *, void *context, bool *changed,
					    struct error *),
		      void *context, struct error *err);

/* Whether path is the empty, read-only file that Claude Code's sandbox leaves when it is killed. */
bool is_stale_mask_file(const char *path);
