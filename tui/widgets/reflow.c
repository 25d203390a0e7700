/* reflow.c: a terminal's lines as the text that draws them again at another width. */
#include "tui/widgets/reflow.h"

#include <string.h>

#include "platform/base/utf8.h"

/*
 * Older libvterm cuts lines off when it narrows, and knows nothing of lines that go on. So where we
 * break one, its last cell gets a font that nobody uses. That mark scrolls with the cell, and goes
 * when a program writes over it.
 */
enum { BREAK_FONT = 9, SGR_FONTS = 10 };

struct cell_line *cell_line_create(const VTermScreenCell *cells, int width) {
	while (width > 0 && cells[width - 1].chars[0] == 0)
		width--;

	struct cell_line *line = must(malloc(sizeof(*line) + (size_t)width * sizeof(*cells)));
	line->width = width;
	memcpy(line->cells, cells, (size_t)width * sizeof(*cells));
	return line;
}

static void add_colour(struct buffer *out, int code, const VTermColor *colour) {
	if (VTERM_COLOR_IS_DEFAULT_FG(colour) || VTERM_COLOR_IS_DEFAULT_BG(colour))
		return;
	if (VTERM_COLOR_IS_INDEXED(colour))
		buffer_printf(out, "\033[%d;5;%dm", code, colour->indexed.idx);
	else
		buffer_printf(out, "\033[%d;2;%d;%d;%dm", code, colour->rgb.red, colour->rgb.green,
			      colour->rgb.blue);
}

static bool look_alike(const VTermScreenCell *a, const VTermScreenCell *b) {
	return a->attrs.bold == b->attrs.bold && a->attrs.italic == b->attrs.italic &&
	       a->attrs.underline == b->attrs.underline && a->attrs.reverse == b->attrs.reverse &&
	       vterm_color_is_equal(&a->fg, &b->fg) && vterm_color_is_equal(&a->bg, &b->bg);
}

static void set_pen(struct reflow *reflow, const VTermScreenCell *cell) {
	if (reflow->pen != NULL && look_alike(reflow->pen, cell))
		return;
	reflow->pen = cell;
	buffer_printf(&reflow->text, "\033[0%s%s%s%sm", cell->attrs.bold ? ";1" : "",
		      cell->attrs.italic ? ";3" : "", cell->attrs.underline != 0 ? ";4" : "",
		      cell->attrs.reverse ? ";7" : "");
	add_colour(&reflow->text, 38, &cell->fg);
	add_colour(&reflow->text, 48, &cell->bg);
}

static void add_characters(struct buffer *out, const VTermScreenCell *cell) {
	utf8_encode(out, cell->chars[0] ?: ' ');
	for (size_t i = 1; i < COUNT(cell->chars) && cell->chars[i - 1] != 0 && cell->chars[i] != 0;
	     i++)
		utf8_encode(out, cell->chars[i]);
}

/* The pen is reset, or its background would fill a row that scrolls in. */
static void start_row(struct reflow *reflow) {
	buffer_add_text(&reflow->text, "\033[m\r\n");
	reflow->pen = NULL;
	reflow->at = (VTermPos){reflow->at.row + 1, 0};
}

/* Writes the row's last character again, with the mark. */
static void break_row(struct reflow *reflow) {
	buffer_truncate(&reflow->text, reflow->last_at);
	buffer_printf(&reflow->text, "\033[%dm", SGR_FONTS + BREAK_FONT);
	add_characters(&reflow->text, reflow->last);
	start_row(reflow);
}

VTermPos reflow_add(struct reflow *reflow, const struct cell_line *line, int column) {
	VTermPos found = {-1, 0};

	if (reflow->has_lines && (!reflow->joins || reflow->clips || line->width == 0))
		start_row(reflow);
	reflow->has_lines = true;
	reflow->joins = false;
	for (int x = 0; x < line->width; x++) {
		const VTermScreenCell *cell = &line->cells[x];
		int width = x + 1 < line->width && cell[1].chars[0] == WIDE_TAIL ? 2 : 1;

		if (cell->chars[0] == WIDE_TAIL)
			continue;
		if (reflow->at.col + width > reflow->width && reflow->clips)
			break;
		if (reflow->at.col + width > reflow->width)
			break_row(reflow);
		if (x <= column)
			found = reflow->at;
		set_pen(reflow, cell);
		reflow->last = cell;
		reflow->last_at = reflow->text.length;
		add_characters(&reflow->text, cell);
		reflow->at.col += width;
		reflow->joins = cell->attrs.font == BREAK_FONT;
	}
	if (column >= line->width)
		found = (VTermPos){reflow->at.row, reflow->at.col + column - line->width};
	return found;
}
