/* keyboard.c: keys, pastes and mouse reports, from the bytes that a terminal sends. */
#include "tui/widgets/keyboard.h"

#include <string.h>

#include "platform/base/text.h"
#include "platform/base/utf8.h"

enum { MAX_SEQUENCE = 256, MAX_POSITION = 0xffff };

/* ESC [ < BUTTON ; X ; Y, then M for a press or m for a release. */
static uint32_t read_mouse(struct press *press) {
	char *next;
	long button = strtol(press->bytes + 3, &next, 10);
	long column = strtol(next + (*next == ';'), &next, 10);
	long row = strtol(next + (*next == ';'), &next, 10);

	if (column < 1 || column > MAX_POSITION || row < 1 || row > MAX_POSITION)
		return PRESS_OTHER_MOUSE;
	press->x = (int)column - 1;
	press->y = (int)row - 1;
	if (*next != 'M' || (button != 0 && button != 64 && button != 65))
		return PRESS_OTHER_MOUSE;
	return button == 0 ? PRESS_CLICK : button == 64 ? PRESS_WHEEL_UP : PRESS_WHEEL_DOWN;
}

static uint32_t name_sequence(struct press *press) {
	static const struct {
		const char *spellings; /* what follows the ESC */
		uint32_t key;
	} names[] = {
		{"[A OA", PRESS_UP},
		{"[B OB", PRESS_DOWN},
		{"[C OC", PRESS_RIGHT},
		{"[D OD", PRESS_LEFT},
		{"[H OH [1~ [7~", PRESS_HOME},
		{"[F OF [4~ [8~", PRESS_END},
		{"[5~", PRESS_PAGE_UP},
		{"[6~", PRESS_PAGE_DOWN},
		{"[3~", PRESS_DELETE},
		{"[Z", PRESS_BACK_TAB},
		{"[200~", PRESS_PASTE_START},
		{"[201~", PRESS_PASTE_END},
		{"[5;2~", PRESS_SHIFT_PAGE_UP},
		{"[6;2~", PRESS_SHIFT_PAGE_DOWN},
	};
	char spelling[8] = "?";

	if (text_starts(press->bytes, "\033[<"))
		return read_mouse(press);
	if (press->size <= sizeof(spelling))
		text_copy(spelling, press->size, press->bytes + 1);
	for (size_t i = 0; i < COUNT(names); i++)
		if (text_among(spelling, names[i].spellings))
			return names[i].key;
	return PRESS_OTHER;
}

/* The length of the escape sequence at bytes, or 0 if more of it is to come. */
static size_t sequence_length(const char *bytes, size_t size) {
	size_t at = 2;

	if (bytes[1] == 'O' && size > 2)
		return 3;
	if (text_starts(bytes, "\033[M")) /* a mouse report in the old form */
		return size >= 6 ? 6 : 0;
	/* A terminal's reply, which must not read as keys. */
	if (bytes[1] == ']' || bytes[1] == 'P') {
		at += strcspn(bytes + at, "\a\033");
		at += bytes[at] == '\033' ? 2 : 1;
		return at < size ? at : size;
	}
	if (bytes[1] != '[')
		return 2;
	while (at < size && bytes[at] >= ' ' && bytes[at] < '@')
		at++;
	return at < size ? at + 1 : size >= MAX_SEQUENCE ? size : 0;
}

static bool is_unfinished_character(const char *bytes, size_t size) {
	unsigned char lead = (unsigned char)bytes[0];
	size_t whole = 1U + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);

	return size < whole && (size == 1 || (bytes[size - 1] & 0xc0) == 0x80);
}

bool press_read(struct press *press, const char *bytes, size_t size) {
	*press = (struct press){.bytes = bytes};
	if (size == 0)
		return false;
	if (bytes[0] == PRESS_ESCAPE && size > 1 && bytes[1] != PRESS_ESCAPE) {
		press->size = sequence_length(bytes, size);
		press->key = press->size > 0 ? name_sequence(press) : 0;
		return press->size > 0;
	}
	press->size = utf8_decode(bytes, size, &press->key);
	if (press->size == 0) {
		press->key = PRESS_OTHER;
		press->size = 1;
		return !is_unfinished_character(bytes, size);
	}
	if (press->key == '\n')
		press->key = PRESS_ENTER;
	if (press->key == '\b')
		press->key = PRESS_BACKSPACE;
	return true;
}
