/* list.c: rows to scroll through and choose from. */
#include "tui/widgets/list.h"

#include <stdio.h>
#include <string.h>

#include "platform/base/text.h"
#include "tui/widgets/draw.h"

enum { MARGIN = 2, GAP = 2, WHEEL_ROWS = 3, LABEL_WIDTH = 9 };

static uint64_t id_of(const struct row *row) {
	return row->id != 0 ? row->id
			    : text_hash(row->text, strlen(row->text)) + (uint64_t)row->kind * 1000 +
				      (uint64_t)row->value;
}

void list_free(struct list *list) {
	arena_free(&list->arena);
	memset(&list->rows, 0, sizeof(list->rows));
}

void list_clear(struct list *list, int width) {
	list_free(list);
	list->area.width = width;
}

void list_add(struct list *list, struct row row) {
	vec_push(&list->arena, &list->rows, row);
}

void list_add_heading(struct list *list, const char *text) {
	if (list->rows.count > 0)
		list_add(list, (struct row){""});
	list_add(list, (struct row){text, .style = STYLE_HEADING});
}

void list_add_paragraph(struct list *list, int indent, enum style style, const char *text) {
	strings lines = text_wrap(&list->arena, text, list->area.width - MARGIN - indent - 1);

	vec_each (line, &lines)
		list_add(list, (struct row){*line, .style = style, .indent = indent});
}

void list_add_field(struct list *list, const char *label, enum style style, const char *text) {
	size_t first = list->rows.count;

	list_add_paragraph(list, LABEL_WIDTH, style, text);
	list->rows.items[first].label = label;
}

/* The nearest selectable row from index on, in the direction of step; else SIZE_MAX. */
static size_t find_selectable(const struct list *list, size_t index, int step) {
	for (; index < list->rows.count; index += (size_t)step)
		if (list->rows.items[index].selectable)
			return index;
	return SIZE_MAX;
}

static void select_near(struct list *list, size_t index, int step) {
	index = index < list->rows.count ? index : list->rows.count - 1;
	size_t found = find_selectable(list, index, step);

	list->selected = found != SIZE_MAX ? found : find_selectable(list, index, -step);
	if (list->selected != SIZE_MAX)
		list->selected_id = id_of(&list->rows.items[list->selected]);
}

void list_select(struct list *list, size_t index) {
	list->moved = true;
	select_near(list, index, 1);
}

static int widest_noted_text(const struct list *list, int limit) {
	int widest = 0;

	vec_each (row, &list->rows) {
		if (row->note == NULL || row->note[0] == '\0' ||
		    row->indent + (int)strlen(row->text) <= widest)
			continue;
		int width = row->indent + text_width(row->text);
		if (width >= limit)
			return limit;
		widest = width > widest ? width : widest;
	}
	return widest;
}

void list_settle(struct list *list) {
	size_t index = list->moved && list->selected != SIZE_MAX ? list->selected : 0;

	if (list->moved &&
	    (index >= list->rows.count || id_of(&list->rows.items[index]) != list->selected_id))
		for (size_t i = 0; i < list->rows.count; i++)
			if (list->rows.items[i].selectable &&
			    id_of(&list->rows.items[i]) == list->selected_id)
				index = i;
	select_near(list, index, 1);
	list->note_column =
		MARGIN +
		widest_noted_text(list, list->area.width * (list->text_percent ?: 67) / 100) + GAP;
}

const struct row *list_selected(const struct list *list) {
	return list->selected < list->rows.count ? &list->rows.items[list->selected] : NULL;
}

/* Keeps the selection in sight, with the rows around it that cannot be selected. */
static void scroll_to_selection(struct list *list) {
	size_t height = (size_t)list->area.height;
	size_t count = list->rows.count;

	if (list->selected < count) {
		size_t before = list->selected > 0 ? find_selectable(list, list->selected - 1, -1)
						   : SIZE_MAX;
		size_t after = find_selectable(list, list->selected + 1, 1);
		size_t first =
			before == SIZE_MAX ? 0 : list->selected - (before + 1 < list->selected);
		size_t end = after == SIZE_MAX ? count
					       : list->selected + 1 + (after > list->selected + 1);

		if (end > list->top + height)
			list->top = end - height;
		if (first < list->top && (before != SIZE_MAX || list->selected < height))
			list->top = first;
		if (list->selected < list->top)
			list->top = list->selected;
	}
	if (list->top + height > count)
		list->top = count > height ? count - height : 0;
}

static void draw_row(const struct list *list, const struct row *row, int y, bool selected) {
	int x = list->area.x + MARGIN + row->indent;
	int right = list->area.x + list->area.width - 1;
	int note_x = list->area.x + list->note_column;
	bool noted = row->note != NULL && row->note[0] != '\0';
	bool lit = selected && !list->covered;
	enum style style = lit ? STYLE_SELECTED : row->style;

	if (selected) {
		draw_fill((struct area){x - 2, y, right - x + 2, 1}, style);
		draw_text(x - 2, y, 1, style, ">");
	}
	if (row->label != NULL)
		draw_text(x - row->indent, y, row->indent - 1, lit ? style : STYLE_MUTED,
			  row->label);
	if (!noted) {
		(row->text[0] == '/' || row->text[0] == '~' ? draw_shortened : draw_text)(
			x, y, right - x, style, row->text);
		return;
	}
	(row->cut_at_end ? draw_text : draw_shortened)(x, y, note_x - GAP - x, style, row->text);
	draw_text(note_x, y, right - note_x, lit ? style : row->note_style ?: STYLE_MUTED, row->note);
}

void list_show_below(struct list *list) {
	size_t half = (size_t)list->area.height / 2;

	if (list->selected > list->top + half)
		list->top = list->selected - half;
}

void list_draw(struct list *list, struct area area) {
	char more[40];

	list->area = area;
	scroll_to_selection(list);
	for (size_t i = list->top; i < list->rows.count && i < list->top + (size_t)area.height;
	     i++) {
		if (list->annotate != NULL)
			list->annotate(list->context, list, &list->rows.items[i]);
		draw_row(list, &list->rows.items[i], area.y + (int)(i - list->top),
			 i == list->selected);
	}
	/* On the rule that the panel draws below. */
	if (list->top + (size_t)area.height < list->rows.count) {
		int width = snprintf(more, sizeof(more), " %zu more ",
				     list->rows.count - list->top - (size_t)area.height);

		draw_text(area.x + area.width - width - 3, area.y + area.height, width, STYLE_MUTED,
			  more);
	}
}

void list_move(struct list *list, long rows) {
	size_t *position = list_selected(list) != NULL ? &list->selected : &list->top;
	size_t index = rows < 0 && (size_t)-rows > *position ? 0 : *position + (size_t)rows;

	if (position == &list->top) {
		list->top = index;
	} else {
		list->moved = true;
		select_near(list, index, rows < 0 ? -1 : 1);
	}
}

static enum list_reaction move_by(struct list *list, long rows) {
	list_move(list, rows);
	return LIST_MOVED;
}

static enum list_reaction click(struct list *list, const struct press *press) {
	size_t index = list->top + (size_t)(press->y - list->area.y);
	bool again = index == list->selected;

	if (!area_holds(list->area, press->x, press->y) || index >= list->rows.count ||
	    !list->rows.items[index].selectable)
		return LIST_IGNORED;
	list_select(list, index);
	return again ? LIST_CHOSEN : LIST_MOVED;
}

enum list_reaction list_press(struct list *list, const struct press *press) {
	switch (press->key) {
	case PRESS_UP:
	case 'k':
		return move_by(list, -1);
	case PRESS_DOWN:
	case 'j':
		return move_by(list, 1);
	case PRESS_WHEEL_UP:
		return move_by(list, -WHEEL_ROWS);
	case PRESS_WHEEL_DOWN:
		return move_by(list, WHEEL_ROWS);
	case PRESS_PAGE_UP:
		return move_by(list, -list->area.height);
	case PRESS_PAGE_DOWN:
		return move_by(list, list->area.height);
	case PRESS_HOME:
	case 'g':
		return move_by(list, -(long)list->rows.count);
	case PRESS_END:
	case 'G':
		return move_by(list, (long)list->rows.count);
	case PRESS_CLICK:
		return click(list, press);
	case PRESS_ENTER:
	case ' ':
		return list_selected(list) != NULL ? LIST_CHOSEN : LIST_IGNORED;
	default:
		return LIST_IGNORED;
	}
}
