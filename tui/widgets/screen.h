/* screen.h: drawing on the terminal. All text is escaped and clipped here, whoever wrote it. */
#pragma once

#include "platform/base/arena.h"
#include "platform/base/error.h"

enum style {
	STYLE_PLAIN,
	STYLE_MUTED,
	STYLE_BOLD,
	STYLE_HEADING,
	STYLE_ACCENT,
	STYLE_GOOD,
	STYLE_CAUTION,
	STYLE_FAULT,
	STYLE_REMOVED, /* in a diff */
	STYLE_SELECTED
};

struct area {
	int x, y, width, height;
};

/* One cell of an emulated terminal. A colour is 0-255, or -1 for the default. */
struct cell {
	uint32_t characters[4];
	int foreground, background;
	bool bold, underline, italic, reverse;
};

bool screen_open(struct error *err);
void screen_close(void);
/* Between these two another program has the terminal, and nothing may be drawn. */
void screen_lend(void);
void screen_reclaim(void);
/* Gives the terminal back, stops this process, and takes the terminal again. */
void screen_suspend(void);
void screen_resize(void);
void screen_repaint(void);
/* Rings the bell, and has the terminal show text as a desktop notification, if it can. */
void screen_notify(const char *text);
/* The window's. The earlier one comes back at the end. */
void screen_title(const char *title);

/* Blanks the next frame, and returns its size. */
struct area screen_begin(void);
void screen_end(void);
/* Shows the cursor there in this frame; with a negative x, nowhere. */
void screen_cursor(int x, int y);

/* Returns the columns used. Text that does not fit ends in an ellipsis. */
int draw_text(int x, int y, int width, enum style style, const char *text);
/* The same, but keeps both ends, as suits a path. */
int draw_shortened(int x, int y, int width, enum style style, const char *text);
void draw_fill(struct area area, enum style style);
void draw_rule(int x, int y, int width);
/* A vertical line that joins the rules in those two rows. */
void draw_divider(int x, int top, int bottom);
void draw_box(struct area area, enum style style);
void draw_cell(int x, int y, const struct cell *cell);

/* Columns, once escaped. */
int text_width(const char *text);
/* Escaped lines of at most width columns, broken at spaces where there are any. */
strings text_wrap(struct arena *arena, const char *text, int width);
bool area_holds(struct area area, int x, int y);
