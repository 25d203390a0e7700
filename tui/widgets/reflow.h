/* reflow.h: a terminal's lines as the text that draws them again at another width. */
#pragma once

#include <vterm.h>

#include "platform/base/buffer.h"

/* libvterm's mark for a wide character's second cell. */
#define WIDE_TAIL UINT32_MAX

struct cell_line {
	int width; /* without the blanks at its end */
	VTermScreenCell cells[];
};

/* Set width and zero the rest. */
struct reflow {
	int width;
	bool clips; /* each line keeps its row, and loses what does not fit */
	struct buffer text;
	VTermPos at; /* where the text has got to, if nothing scrolled */
	bool has_lines, joins;
	const VTermScreenCell *pen, *last; /* so the lines must outlive it */
	size_t last_at;			   /* in the text */
};

/* The caller frees it. */
struct cell_line *cell_line_create(const VTermScreenCell *cells, int width);
/* Returns where that column of the line ends up. */
VTermPos reflow_add(struct reflow *reflow, const struct cell_line *line, int column);
