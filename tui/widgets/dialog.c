/* dialog.c: a box over the panel. */
#include "tui/widgets/dialog.h"

#include <string.h>

#include "tui/widgets/draw.h"
#include "tui/widgets/screen.h"

enum { FRAME = 4, WIDEST = 110, CHOICE_INDENT = 2, LEAST_MARGIN = 12, ROWS_BELOW_LOW = 2 };

static int larger(int a, int b) {
	return a > b ? a : b;
}

static int smaller(int a, int b) {
	return a < b ? a : b;
}

static int wanted_width(const struct dialog *dialog) {
	int width = larger(dialog->least_width, text_width(dialog->title) + 2);

	vec_each (line, dialog->least_width > 0 ? &(dialog_lines){0} : &dialog->body)
		width = larger(width, text_width(line->text));
	vec_each (choice, &dialog->choices)
		width = larger(width, CHOICE_INDENT + text_width(*choice));
	vec_each (line, &dialog->keys)
		width = larger(width, CHOICE_INDENT + text_width(*line));
	return larger(width, dialog->question != NULL ? text_width(dialog->question) : 0);
}

/* It takes all the room rather than leave slivers of text at its sides. */
static int fitted_width(const struct dialog *dialog, int room) {
	int width = smaller(wanted_width(dialog), WIDEST);

	return width + 2 * LEAST_MARGIN > room ? room : width;
}

static dialog_lines wrap_body(struct arena *arena, const struct dialog *dialog, int width) {
	dialog_lines wrapped = {0};
	strings heading =
		dialog->heading != NULL ? text_wrap(arena, dialog->heading, width) : (strings){0};

	vec_each (piece, &heading)
		vec_push(arena, &wrapped, (struct dialog_line){*piece, STYLE_BOLD});

	vec_each (line, &dialog->body) {
		strings pieces = text_wrap(arena, line->text, width);

		vec_each (piece, &pieces)
			vec_push(arena, &wrapped, (struct dialog_line){*piece, line->style});
	}
	return wrapped;
}

static void draw_choices(const struct dialog *dialog, struct dialog_view *view,
			 const strings *wrapped, struct area at) {
	for (size_t i = 0; i < dialog->choices.count && i < COUNT(view->choices); i++) {
		enum style style = i == dialog->selected ? STYLE_SELECTED : STYLE_PLAIN;

		view->choices[i] = (struct area){at.x, at.y, at.width, (int)wrapped[i].count};
		draw_fill(view->choices[i], style);
		draw_text(at.x, at.y, 1, style, i == dialog->selected ? ">" : "");
		vec_each (line, &wrapped[i])
			draw_text(at.x + CHOICE_INDENT, at.y++, at.width - CHOICE_INDENT, style,
				  *line);
	}
}

static void draw_frame(struct arena *arena, const struct dialog *dialog, struct area box,
		       int unseen) {
	int x = box.x + FRAME / 2;
	int width = box.width - FRAME;

	draw_box(box, dialog->frame);
	draw_text(x, box.y, width, STYLE_BOLD, arena_printf(arena, " %s ", dialog->title));
	if (dialog->counter != NULL)
		draw_text(x + width - text_width(dialog->counter), box.y, width, STYLE_BOLD,
			  dialog->counter);
	if (unseen > 0)
		draw_text(x, box.y + box.height - 1, width, STYLE_CAUTION,
			  arena_printf(arena, " %d more %s: PgDn ", unseen,
				       unseen == 1 ? "line" : "lines"));
}

static void draw_keys(struct arena *arena, const char *line, struct area at) {
	int end = at.x + at.width;

	at.x += CHOICE_INDENT;
	draw_text(at.x, at.y, end - at.x, STYLE_PLAIN, line);
	for (const char *key = line; key != NULL; key = strstr(key, "  ")) {
		key += strspn(key, " ");
		if (at.x + (key - line) < end - 1)
			draw_text(at.x + (int)(key - line), at.y, 1, STYLE_HEADING,
				  arena_strndup(arena, key, 1));
	}
}

void dialog_draw(const struct dialog *dialog, struct dialog_view *view, struct area within) {
	auto_arena struct arena arena = {0};
	int width = fitted_width(dialog, within.width - FRAME);
	dialog_lines body = wrap_body(&arena, dialog, width);
	strings choices[COUNT(view->choices)] = {0};
	int fixed =
		2 + (dialog->input != NULL) + (dialog->question != NULL) + (int)dialog->keys.count;

	for (size_t i = 0; i < dialog->choices.count && i < COUNT(choices); i++) {
		choices[i] = text_wrap(&arena, dialog->choices.items[i], width - CHOICE_INDENT);
		fixed += (int)choices[i].count;
	}
	view->page = larger(
		1, smaller(larger((int)body.count, dialog->least_body), within.height - fixed));
	view->scroll = larger(0, smaller(view->scroll, (int)body.count - view->page));

	int height = fixed + view->page;
	int spare = within.height - height;
	struct area box = {within.x + (within.width - width - FRAME) / 2,
			   within.y + larger(0, dialog->low ? spare - ROWS_BELOW_LOW : spare / 2),
			   width + FRAME, height};
	struct area at = {box.x + FRAME / 2, box.y + 1, width, 1};
	int unseen = (int)body.count - view->scroll - view->page;

	screen_cursor(-1, 0);
	draw_frame(&arena, dialog, box, unseen);
	if (dialog->input != NULL) {
		draw_text(at.x, at.y, 1, STYLE_ACCENT, ">");
		input_draw(dialog->input, at.x + 2, at.y++, width - 2);
	}
	for (int i = 0; i < view->page && view->scroll + i < (int)body.count; i++)
		draw_text(at.x, at.y + i, width, body.items[view->scroll + i].style,
			  body.items[view->scroll + i].text);
	view->body = (struct area){at.x, at.y, width, view->page};
	at.y += view->page;
	if (dialog->question != NULL)
		draw_text(at.x, at.y++, width, STYLE_BOLD, dialog->question);
	draw_choices(dialog, view, choices, at);
	at.y = box.y + height - 1 - (int)dialog->keys.count;
	vec_each (line, &dialog->keys) {
		draw_keys(&arena, *line, at);
		at.y++;
	}
}

bool dialog_scroll(struct dialog_view *view, const struct press *press) {
	int rows = press->key == PRESS_PAGE_UP || press->key == PRESS_PAGE_DOWN ? view->page : 1;

	if (press->key == PRESS_PAGE_UP || press->key == PRESS_WHEEL_UP)
		view->scroll -= rows;
	else if (press->key == PRESS_PAGE_DOWN || press->key == PRESS_WHEEL_DOWN)
		view->scroll += rows;
	else
		return false;
	return true;
}

int dialog_choice_at(const struct dialog_view *view, const struct press *press) {
	for (int i = 0; press->key == PRESS_CLICK && i < (int)COUNT(view->choices); i++)
		if (area_holds(view->choices[i], press->x, press->y))
			return i;
	return -1;
}
