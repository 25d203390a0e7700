/* emulator.h: a terminal inside the panel, with scrollback. */
#pragma once

#include "platform/base/buffer.h"
#include "tui/widgets/keyboard.h"
#include "tui/widgets/screen.h"

enum { SCROLLBACK_LINES = 2000 };

struct emulator;

/* What the program should read is appended to replies, which it borrows. */
struct emulator *emulator_create(int width, int height, struct buffer *replies, struct error *err);
void emulator_free(struct emulator *emulator);

void emulator_show(struct emulator *emulator, const char *bytes, size_t size);
bool emulator_is_full_screen(const struct emulator *emulator);
void emulator_press(struct emulator *emulator, const struct press *press);
/* Upward for a positive count. Returns how far back the view now is. */
int emulator_scroll(struct emulator *emulator, int lines);
/* Keeps the text, and returns whether the size changed. */
bool emulator_resize(struct emulator *emulator, int width, int height);
void emulator_draw(struct emulator *emulator, struct area area, bool focused);
