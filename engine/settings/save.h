/* save.h: changing a settings file: one value at a time, and never half-way. */
#pragma once

#include "engine/events/notice.h"
#include "engine/settings/edit.h"
#include "engine/settings/settings.h"
#include "engine/settings/trust_record.h"

struct settings_change {
	enum scope scope; /* local, project or user */
	const char *file; /* NULL: that scope's usual file */
	edits edits;
	/* An undo trusts nothing that it adds, but puts these answers back. */
	bool is_undo;
	trust_undo trust;
};

/* Whether the scope may say this, and it is valid. Changes nothing. */
bool edit_check(struct arena *arena, const struct settings *settings, enum scope scope,
		const struct edit *edit, struct notice *objection);

const char *settings_file(const struct settings *settings, enum scope scope);

/*
 * Applies all the edits or none, and trusts what they add. undo receives the edits that reverse
 * them: none if the file already said all that.
 */
bool settings_save(const struct settings *settings, const struct settings_change *change,
		   struct arena *arena, struct settings_change *undo, struct error *err);

/* The same care for keys that are not ours. edit_document sets *changed if it did anything. */
bool settings_rewrite(const struct settings *settings, enum scope scope, const char *file,
		      bool (*edit_document)(struct document *, void *context, bool *changed,
					    struct error *),
		      void *context, struct error *err);

/* Whether path is the empty, read-only file that Claude Code's sandbox leaves when it is killed. */
bool is_stale_mask_file(const char *path);
