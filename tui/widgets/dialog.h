/* dialog.h: a box over the panel: some text, then a line to type in or choices to make. */
#pragma once

#include "platform/base/arena.h"
#include "tui/widgets/input.h"
#include "tui/widgets/screen.h"

struct dialog_line {
	const char *text;
	enum style style;
};

typedef VEC(struct dialog_line) dialog_lines;

struct dialog {
	const char *title;
	enum style frame;
	const struct input *input; /* above the body; or NULL */
	dialog_lines body;	   /* wrapped, and scrolled if it is long */
	const char *question;	   /* with the choices, always in sight; or NULL */
	strings choices;
	size_t selected;
	int least_width, least_body; /* so that it keeps its size while someone types */
	strings keys;		     /* lines below the choices, as in "o once  l later" */
	const char *heading;	     /* before the body; or NULL */
	const char *counter;	     /* at the right of the title; or NULL */
	bool low;		     /* at the bottom, which leaves the top of a list in sight */
};

/* What a dialog keeps from frame to frame. Zero-initialise one to start it. */
struct dialog_view {
	int scroll, page;
	struct area body;
	struct area choices[4];
};

void dialog_draw(const struct dialog *dialog, struct dialog_view *view, struct area within);
/* Returns whether the press was one that scrolls. */
bool dialog_scroll(struct dialog_view *view, const struct press *press);
/* The choice that a click hit, or -1. */
int dialog_choice_at(const struct dialog_view *view, const struct press *press);
