/* draw.c: drawing a frame. All text is escaped and clipped here, whoever wrote it. */
#include "tui/widgets/draw.h"

#include <string.h>
#include <wchar.h>

#include "platform/base/text.h"
#include "platform/base/utf8.h"

enum { ELLIPSIS = 0x2026, LONGEST_WORD = 12 };

/* Steps over one character of escaped text. */
static wchar_t next_character(const char **text, int *columns) {
	uint32_t character;
	size_t length = utf8_decode(*text, 4, &character);
	wchar_t shown = screen_showable(character);

	*text += length > 0 ? length : 1;
	*columns = shown < 0x80 ? 1 : wcwidth(shown);
	return shown;
}

/* Steps over as much as fits in width, and returns its columns. */
static int advance(const char **text, int width) {
	int used = 0;

	for (int columns; **text != '\0'; used += columns) {
		const char *next = *text;

		next_character(&next, &columns);
		if (used + columns > width)
			break;
		*text = next;
	}
	return used;
}

int text_width(const char *text) {
	auto_arena struct arena arena = {0};
	const char *safe = text_escape(&arena, text);

	return advance(&safe, INT32_MAX - 2);
}

static void put(const char *from, const char *to) {
	for (int columns; from < to;)
		screen_put(next_character(&from, &columns));
}

/* tail is how many columns of the end are kept, after the ellipsis. */
static int draw_clipped(int x, int y, int width, enum style style, const char *text, int tail) {
	auto_arena struct arena arena = {0};
	const char *safe = text_escape(&arena, text);
	const char *end = safe;
	int used = advance(&end, width);

	if (width <= 0 || !screen_move(x, y, style))
		return 0;
	if (*end == '\0') {
		put(safe, end);
		return used;
	}
	end = safe;
	used = advance(&end, width - 1 - tail);
	/* Leave a word out rather than show half of it, unless that wastes much of the room. */
	const char *space = tail == 0 ? memrchr(safe, ' ', (size_t)(end - safe) + 1) : NULL;
	if (space != NULL && end - space <= LONGEST_WORD) {
		used -= text_width(arena_strndup(&arena, space, (size_t)(end - space)));
		end = space;
	}
	put(safe, end);
	screen_put(screen_showable(ELLIPSIS));
	if (tail > 0) {
		/* One column more, in case a wide character lies across the cut. */
		advance(&end, text_width(end) - tail + 1);
		safe = end;
		used += advance(&end, tail);
		put(safe, end);
	}
	return used + 1;
}

int draw_text(int x, int y, int width, enum style style, const char *text) {
	return draw_clipped(x, y, width, style, text, 0);
}

int draw_shortened(int x, int y, int width, enum style style, const char *text) {
	return draw_clipped(x, y, width, style, text, width * 3 / 5);
}

static void repeat(int x, int y, int count, enum style style, uint32_t character) {
	for (int i = 0; i < count && screen_move(x + i, y, style); i++)
		screen_put(screen_showable(character));
}

void draw_fill(struct area area, enum style style) {
	for (int y = area.y; y < area.y + area.height; y++)
		repeat(area.x, y, area.width, style, ' ');
}

void draw_rule(int x, int y, int width) {
	repeat(x, y, width, STYLE_MUTED, L'─');
}

void draw_divider(int x, int top, int bottom) {
	for (int y = top; y <= bottom; y++)
		draw_text(x, y, 1, STYLE_MUTED, y == top ? "┬" : y == bottom ? "┴" : "│");
}

void draw_box(struct area area, enum style style) {
	int right = area.x + area.width - 1;
	int bottom = area.y + area.height - 1;

	draw_fill(area, STYLE_PLAIN);
	for (int y = area.y + 1; y < bottom; y++) {
		repeat(area.x, y, 1, style, L'│');
		repeat(right, y, 1, style, L'│');
	}
	repeat(area.x, area.y, area.width, style, L'─');
	repeat(area.x, bottom, area.width, style, L'─');
	repeat(area.x, area.y, 1, style, L'┌');
	repeat(right, area.y, 1, style, L'┐');
	repeat(area.x, bottom, 1, style, L'└');
	repeat(right, bottom, 1, style, L'┘');
}

strings text_wrap(struct arena *arena, const char *text, int width) {
	const char *rest = text_escape(arena, text);
	strings lines = {0};

	do {
		const char *end = rest;

		advance(&end, width > 2 ? width : 2);
		const char *space = *end != '\0' && *end != ' '
					    ? memrchr(rest, ' ', (size_t)(end - rest))
					    : NULL;
		if (space != NULL && space - rest > (end - rest) / 2)
			end = space;
		vec_push(arena, &lines, arena_strndup(arena, rest, (size_t)(end - rest)));
		rest = end + (*end == ' ');
	} while (*rest != '\0');
	return lines;
}

bool area_holds(struct area area, int x, int y) {
	return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}
