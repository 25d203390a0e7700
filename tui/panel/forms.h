/* forms.h: dialogs that read a line, with notes that follow the typing, and completion. */
#pragma once

#include "engine/settings/save.h"
#include "tui/widgets/dialog.h"

struct panel;

struct form_field {
	const char *label;
	const char *text; /* the selected field's is in the form's input */
};

/* A dialog that reads a line, or with no submit merely shows its notes. */
struct form {
	struct arena arena;
	const char *title;
	struct input input;
	struct dialog_view view;
	struct arena notes_arena;
	dialog_lines notes;
	/* review writes the notes after each key. submit returns whether the form is done. */
	void (*review)(struct panel *panel, struct form *form);
	bool (*submit)(struct panel *panel, struct form *form);
	strings (*complete)(struct panel *panel, struct form *form, struct arena *arena);
	const char *action; /* what Enter does */
	const void *data;   /* the opener's, in the arena */

	/* Up and Down choose among the options that review has noted, or among the fields. */
	size_t selected, option_count;
	VEC(struct form_field) fields;
	bool picks_only; /* there is nothing to type */

	bool awaits_answer; /* the checker's: what is typed is what is being checked */

	/* For a form that edits a setting. */
	enum key_id key;
	struct settings_change
		replacing; /* takes the old entry out, and says where the new one goes */
};

/* Takes the place of the open one. */
struct form *form_open(struct panel *panel, const char *title);
void form_note(struct form *form, enum style style, const char *format, ...) PRINTF(3, 4);
/* Notes the options that are near the selected one. */
void form_note_options(const struct panel *panel, struct form *form, const strings *options);
void form_add_field(struct form *form, const char *label, const char *text);
void form_select_field(struct form *form, size_t index);
/* Trimmed. */
const char *form_field_text(struct arena *arena, const struct form *form, size_t index);
void form_review(struct panel *panel);
void form_close(struct panel *panel);
void form_press(struct panel *panel, const struct press *press);
void form_draw(struct form *form, struct area within);
/* The real path that was meant. */
const char *typed_path(const struct places *places, const char *typed, struct arena *arena);
strings complete_path(struct panel *panel, struct form *form, struct arena *arena);
