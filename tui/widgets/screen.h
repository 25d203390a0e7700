/* screen.h: the terminal while the panel has it. */
#pragma once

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

/* One cell of an emulated terminal. A colour is 0-255, or -1 for the default. */
struct cell {
	uint32_t characters[4];
	int foreground, background;
	bool bold, underline, italic, reverse;
};

struct area {
	int x, y, width, height;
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

/* What this terminal can show in a character's place. */
wchar_t screen_showable(uint32_t character);
/* Says where and how the next characters are put. False if that is off the screen. */
bool screen_move(int x, int y, enum style style);
void screen_put(wchar_t character);
void screen_put_cell(int x, int y, const struct cell *cell);
