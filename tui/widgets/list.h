/* list.h: rows to scroll through and choose from. Every tab but Terminal is one of these. */
#pragma once

#include "platform/base/arena.h"
#include "tui/widgets/keyboard.h"
#include "tui/widgets/screen.h"

struct row {
	const char *text;
	const char *note;   /* a second column, or NULL */
	const char *detail; /* for the line below the list, or NULL */
	enum style style;
	int indent;
	bool selectable;
	uint64_t id; /* lets the selection follow the row; 0: its text does */

	/* For the owner. */
	int kind, value;
	const void *data;

	enum style note_style; /* STYLE_PLAIN: muted */
	const char *label;     /* drawn in the indent, or NULL */
	bool cut_at_end;       /* rather than in the middle, if its note leaves too little room */
};

/* Zero-initialise one to start it. */
struct list {
	struct arena arena; /* for what the rows point to, until the next list_clear() */
	VEC(struct row) rows;
	size_t selected, top;
	uint64_t selected_id;
	bool moved;	  /* the user has chosen a row; until then the first is selected */
	bool covered;	  /* the keys go elsewhere, so its selection is only marked */
	int text_percent; /* the most of the width that texts take from notes; 0: two thirds */
	int note_column;
	struct area area;
	/* For notes that are costly: called on each row that is about to be drawn; or NULL. */
	void (*annotate)(void *context, struct list *list, struct row *row);
	void *context;
};

/* To fill it anew: clear, add, then settle. The selection stays where it was, if it can. */
void list_clear(struct list *list, int width);
void list_add(struct list *list, struct row row);
/* With a blank row before it, unless it comes first. */
void list_add_heading(struct list *list, const char *text);
void list_add_paragraph(struct list *list, int indent, enum style style, const char *text);
/* A label, and its text wrapped in a column beside it. */
void list_add_field(struct list *list, const char *label, enum style style, const char *text);
void list_settle(struct list *list);
void list_free(struct list *list);

/* NULL if no row can be selected. */
const struct row *list_selected(const struct list *list);
void list_select(struct list *list, size_t index);
/* Scrolls the selection out of the lower half, to make room for rows that will come below it. */
void list_show_below(struct list *list);
void list_draw(struct list *list, struct area area);

/* Moves the selection; or the rows, if none can be selected. */
void list_move(struct list *list, long rows);

enum list_reaction { LIST_IGNORED, LIST_MOVED, LIST_CHOSEN };
enum list_reaction list_press(struct list *list, const struct press *press);
