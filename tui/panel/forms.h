/* forms.h: dialogs that read a line, with notes that follow the typing, and completion. */
#pragma once

#include "engine/settings/save.h"
#include "tui/widgets/dialog.h"

struct panel;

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

	bool awaits_answer; /* the checker's: what is typed is what is being checked */

	/* For a form that edits a setting. */
	enum key_id key;
	struct change replacing; /* takes the old entry out, and says where the new one goes */
};

/* Takes the place of the open one. */
struct form *form_open(struct panel *panel, const char *title);
void form_note(struct form *form, enum style style, const char *format, ...) PRINTF(3, 4);
void form_review(struct panel *panel);
void form_close(struct panel *panel);
void form_press(struct panel *panel, const struct press *press);
void form_draw(struct form *form, struct area within);
/* The real path that was meant. */
const char *typed_path(const struct places *places, const char *typed, struct arena *arena);
strings complete_path(struct panel *panel, struct form *form, struct arena *arena);
