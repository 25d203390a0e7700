/* input.c: one line of text being typed. */
#include "tui/widgets/input.h"

#include <string.h>

#include "platform/base/text.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/screen.h"

void input_set(struct input *input, const char *text) {
	text_copy(input->text, sizeof(input->text), text);
	input->cursor = strlen(input->text);
}

static size_t before(const struct input *input, size_t at) {
	while (at > 0 && (input->text[--at] & 0xc0) == 0x80)
		continue;
	return at;
}

static size_t after(const struct input *input, size_t at) {
	while (input->text[at] != '\0' && (input->text[++at] & 0xc0) == 0x80)
		continue;
	return at;
}

static size_t word_start(const struct input *input) {
	size_t at = before(input, input->cursor);

	while (at > 0 && strchr(" /", input->text[at - 1]) == NULL)
		at--;
	return at;
}

static void replace(struct input *input, size_t from, size_t to, const char *bytes, size_t size) {
	size_t rest = strlen(input->text + to) + 1;

	if (from + size + rest > sizeof(input->text))
		return;
	memmove(input->text + from + size, input->text + to, rest);
	memcpy(input->text + from, bytes, size);
	input->cursor = from + size;
}

bool input_press(struct input *input, const struct press *press) {
	size_t cursor = input->cursor;

	switch (press->key) {
	case PRESS_LEFT:
		input->cursor = before(input, cursor);
		break;
	case PRESS_RIGHT:
		input->cursor = after(input, cursor);
		break;
	case PRESS_HOME:
	case CONTROL('a'):
		input->cursor = 0;
		break;
	case PRESS_END:
	case CONTROL('e'):
		input->cursor = strlen(input->text);
		break;
	case PRESS_BACKSPACE:
		replace(input, before(input, cursor), cursor, "", 0);
		break;
	case PRESS_DELETE:
		replace(input, cursor, after(input, cursor), "", 0);
		break;
	case CONTROL('w'):
		replace(input, word_start(input), cursor, "", 0);
		break;
	case CONTROL('u'):
		replace(input, 0, cursor, "", 0);
		break;
	case CONTROL('k'):
		input->text[cursor] = '\0';
		break;
	default:
		if (press->key < ' ' || press->key >= PRESS_UP)
			return false;
		replace(input, cursor, cursor, press->bytes, press->size);
	}
	return true;
}

void input_draw(const struct input *input, int x, int y, int width) {
	char lead[sizeof(input->text)];
	size_t start = input->cursor > (size_t)width * 4
			       ? before(input, input->cursor - (size_t)width * 4 + 1)
			       : 0;

	/* Scrolls sideways until the cursor is in sight. */
	text_copy(lead, input->cursor + 1, input->text);
	while (start < input->cursor && text_width(lead + start) > width - 2)
		start = after(input, start);
	draw_text(x, y, width, STYLE_BOLD, input->text + start);
	screen_cursor(x + text_width(lead + start), y);
}
