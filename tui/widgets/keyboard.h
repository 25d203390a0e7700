/* keyboard.h: keys, pastes and mouse reports, from the bytes that a terminal sends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CONTROL(letter) ((letter)&0x1f)

/* Below these, a press is the character itself. */
enum {
	PRESS_ENTER = '\r',
	PRESS_TAB = '\t',
	PRESS_ESCAPE = 0x1b,
	PRESS_BACKSPACE = 0x7f,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_RIGHT,
	PRESS_LEFT,
	PRESS_HOME,
	PRESS_END,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_SHIFT_PAGE_UP,
	PRESS_SHIFT_PAGE_DOWN,
	PRESS_DELETE,
	PRESS_BACK_TAB,
	PRESS_PASTE_START,
	PRESS_PASTE_END,
	PRESS_OTHER, /* a sequence that means nothing to the panel */
	PRESS_CLICK, /* from here on: the mouse */
	PRESS_WHEEL_UP,
	PRESS_WHEEL_DOWN,
	PRESS_OTHER_MOUSE,
};

struct press {
	uint32_t key;
	const char *bytes; /* as they came; borrowed */
	size_t size;
	int x, y;
};

/* Reads one press from bytes, which a NUL follows. False if only its beginning has come. */
bool press_read(struct press *press, const char *bytes, size_t size);
