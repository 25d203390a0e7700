/* draw.h: drawing a frame. All text is escaped and clipped here, whoever wrote it. */
#pragma once

#include "platform/base/arena.h"
#include "tui/widgets/screen.h"

/* Returns the columns used. Text that does not fit ends in an ellipsis. */
int draw_text(int x, int y, int width, enum style style, const char *text);
/* The same, but keeps both ends, as suits a path. */
int draw_shortened(int x, int y, int width, enum style style, const char *text);
void draw_fill(struct area area, enum style style);
void draw_rule(int x, int y, int width);
/* A vertical line that joins the rules in those two rows. */
void draw_divider(int x, int top, int bottom);
void draw_box(struct area area, enum style style);

/* Columns, once escaped. */
int text_width(const char *text);
/* Escaped lines of at most width columns, broken at spaces where there are any. */
strings text_wrap(struct arena *arena, const char *text, int width);
bool area_holds(struct area area, int x, int y);
