/* input.h: one line of text being typed. */
#pragma once

#include "tui/widgets/keyboard.h"

/* Zero-initialise one to start it. */
struct input {
	char text[4096];
	size_t cursor;
};

void input_set(struct input *input, const char *text);
/* Returns whether the press was an editing key. */
bool input_press(struct input *input, const struct press *press);
void input_draw(const struct input *input, int x, int y, int width);
