/* undo.h: taking back what a key or an answer did. */
#pragma once

#include "engine/settings/save.h"

struct panel;

typedef bool undo_function(struct panel *panel, const void *data, struct error *err);

/* Zero-initialise one to start it. */
struct undo_log {
	struct arena arena; /* lasts as long as the log, so a part's data may live here */
	VEC(struct undo_part {
		struct panel *panel;
		const char *name; /* what was done, as in "added X to Y" */
		undo_function *undo;
		const void *data;
		bool starts_step;
	}) parts;
	bool step_is_open;
};

/*
 * Adds a part to the step that is being made; u takes a whole step back. With no function, the
 * step only says that it cannot be, so that u does not reach past it unawares.
 */
void undo_record(struct panel *panel, undo_function *undo, const void *data, const char *format,
		 ...) PRINTF(4, 5);
/* reverse is what settings_save() gave for the change, in the log's arena. */
void undo_record_save(struct panel *panel, const struct settings_change *change,
		      const struct settings_change *reverse);
/* After each key and answer. Adds whatever has changed in the session, so nobody else need. */
void undo_end_step(struct panel *panel);
bool undo_available(const struct panel *panel);
void panel_undo(struct panel *panel);
void undo_free(struct undo_log *log);
