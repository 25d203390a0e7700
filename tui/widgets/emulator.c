/* emulator.c: a terminal inside the panel, on libvterm. */
#include "tui/widgets/emulator.h"

#include <string.h>
#include <vterm.h>

#include "platform/base/lazy.h"
#include "tui/widgets/escape_filter.h"

// clang-format off
#define FUNCTIONS(F) \
	F(vterm_free) \
	F(vterm_input_write) \
	F(vterm_keyboard_end_paste) \
	F(vterm_keyboard_key) \
	F(vterm_keyboard_start_paste) \
	F(vterm_new) \
	F(vterm_obtain_screen) \
	F(vterm_obtain_state) \
	F(vterm_output_set_callback) \
	F(vterm_screen_enable_altscreen) \
	F(vterm_screen_get_cell) \
	F(vterm_screen_reset) \
	F(vterm_screen_set_callbacks) \
	F(vterm_set_size) \
	F(vterm_set_utf8) \
	F(vterm_state_get_cursorpos)
// clang-format on

bool emulator_library_load(struct error *err);
LAZY_LIBRARY(emulator_library_load, "libvterm.so.0", FUNCTIONS)

enum { MAX_REPLIES = 1 << 20 };
/* libvterm's mark for a wide character's second cell. */
static const uint32_t WIDE_TAIL = UINT32_MAX;

struct past_line {
	int width;
	VTermScreenCell cells[];
};

struct emulator {
	VTerm *terminal;
	VTermScreen *screen;
	struct escape_filter filter;
	struct buffer *replies;
	int width, height;
	bool cursor_visible, full_screen;
	struct past_line *past[SCROLLBACK_LINES]; /* a ring, whose newest line is before next */
	int next, past_count, scrolled;
};

static void reply(const char *bytes, size_t size, void *context) {
	const struct emulator *emulator = context;

	if (emulator->replies->length < MAX_REPLIES)
		buffer_add(emulator->replies, bytes, size);
}

static int set_property(VTermProp property, VTermValue *value, void *context) {
	struct emulator *emulator = context;

	if (property == VTERM_PROP_CURSORVISIBLE)
		emulator->cursor_visible = value->boolean;
	if (property == VTERM_PROP_ALTSCREEN)
		emulator->full_screen = value->boolean;
	return 1;
}

static int keep_line(int width, const VTermScreenCell *cells, void *context) {
	struct emulator *emulator = context;

	while (width > 0 && cells[width - 1].chars[0] == 0)
		width--;
	struct past_line *line = must(malloc(sizeof(*line) + (size_t)width * sizeof(*cells)));
	line->width = width;
	memcpy(line->cells, cells, (size_t)width * sizeof(*cells));
	free(emulator->past[emulator->next]);
	emulator->past[emulator->next] = line;
	emulator->next = (emulator->next + 1) % SCROLLBACK_LINES;
	emulator->past_count += emulator->past_count < SCROLLBACK_LINES;
	emulator_scroll(emulator, emulator->scrolled > 0); /* what is being read stays put */
	return 1;
}

struct emulator *emulator_create(int width, int height, struct buffer *replies, struct error *err) {
	static const VTermScreenCallbacks callbacks = {.settermprop = set_property,
						       .sb_pushline = keep_line};

	if (!emulator_library_load(err))
		return NULL;

	struct emulator *emulator = xcalloc(1, sizeof(*emulator));
	emulator->replies = replies;
	emulator->width = width;
	emulator->height = height;
	emulator->terminal = must(vterm_new(height, width));
	vterm_set_utf8(emulator->terminal, 1);
	vterm_output_set_callback(emulator->terminal, reply, emulator);
	emulator->screen = vterm_obtain_screen(emulator->terminal);
	vterm_screen_enable_altscreen(emulator->screen, 1);
	vterm_screen_set_callbacks(emulator->screen, &callbacks, emulator);
	vterm_screen_reset(emulator->screen, 1);
	return emulator;
}

void emulator_free(struct emulator *emulator) {
	if (emulator == NULL)
		return;
	vterm_free(emulator->terminal);
	for (size_t i = 0; i < SCROLLBACK_LINES; i++)
		free(emulator->past[i]);
	free(emulator);
}

void emulator_show(struct emulator *emulator, const char *bytes, size_t size) {
	enum { PIECE = 1024 }; /* libvterm puts a piece's characters on its stack */
	auto_buffer struct buffer tame = {0};

	escape_filter_pass(&emulator->filter, bytes, size, &tame);
	for (size_t at = 0, end; at < tame.length; at = end) {
		end = tame.length - at < PIECE ? tame.length : at + PIECE;
		while (end < tame.length && (tame.data[end] & 0xc0) == 0x80)
			end++; /* it has several decoders, and may give each a part of a character
				*/
		vterm_input_write(emulator->terminal, tame.data + at, end - at);
	}
}

void emulator_press(struct emulator *emulator, const struct press *press) {
	/* What these send depends on a mode that the program sets. */
	static const VTermKey moving[] = {VTERM_KEY_UP,	  VTERM_KEY_DOWN, VTERM_KEY_RIGHT,
					  VTERM_KEY_LEFT, VTERM_KEY_HOME, VTERM_KEY_END};
	bool up = press->key == PRESS_WHEEL_UP;

	if (press->key >= PRESS_CLICK) {
		for (int i = 0; i < 3 && (up || press->key == PRESS_WHEEL_DOWN); i++) {
			if (emulator->full_screen)
				vterm_keyboard_key(emulator->terminal,
						   up ? VTERM_KEY_UP : VTERM_KEY_DOWN,
						   VTERM_MOD_NONE);
			else
				emulator_scroll(emulator, up ? 1 : -1);
		}
		return;
	}
	emulator->scrolled = 0;
	if (press->key >= PRESS_UP && press->key <= PRESS_END)
		vterm_keyboard_key(emulator->terminal, moving[press->key - PRESS_UP],
				   VTERM_MOD_NONE);
	else if (press->key == PRESS_PASTE_START)
		vterm_keyboard_start_paste(emulator->terminal);
	else if (press->key == PRESS_PASTE_END)
		vterm_keyboard_end_paste(emulator->terminal);
	else
		reply(press->bytes, press->size, emulator);
}

int emulator_scroll(struct emulator *emulator, int lines) {
	int wanted = emulator->scrolled + lines;

	if (wanted > emulator->past_count)
		wanted = emulator->past_count;
	emulator->scrolled = wanted > 0 ? wanted : 0;
	return emulator->scrolled;
}

static void order(struct emulator *emulator, const char *sequence) {
	vterm_input_write(emulator->terminal, sequence, strlen(sequence));
}

static VTermPos cursor_of(struct emulator *emulator) {
	VTermPos cursor;

	vterm_state_get_cursorpos(vterm_obtain_state(emulator->terminal), &cursor);
	return cursor;
}

/* To the nearest place that is on the screen. */
static void move_cursor(struct emulator *emulator, VTermPos to) {
	auto_free char *sequence = xprintf("\033[%d;%dH", to.row > 0 ? to.row + 1 : 1, to.col + 1);

	order(emulator, sequence);
}

/* Older libvterm leaves the margins, the cursor and the saved cursor outside a smaller screen. */
bool emulator_resize(struct emulator *emulator, int width, int height) {
	if (width == emulator->width && height == emulator->height)
		return false;

	VTermPos cursor = cursor_of(emulator);
	order(emulator, "\033[?69h\033[s\033[?69l\033[r");
	move_cursor(emulator, cursor);
	vterm_set_size(emulator->terminal, height, width);
	cursor = cursor_of(emulator);
	if (emulator->full_screen)
		order(emulator, "\0338"); /* where the shell goes on afterwards */
	move_cursor(emulator, cursor_of(emulator));
	order(emulator, "\0337");
	move_cursor(emulator, cursor);
	emulator->width = width;
	emulator->height = height;
	return true;
}

/* The nearest step of the 256 colours' cube. */
static int cube_level(int intensity) {
	return intensity < 48 ? 0 : intensity < 115 ? 1 : (intensity - 35) / 40;
}

static int colour_of(const VTermColor *colour) {
	if (VTERM_COLOR_IS_DEFAULT_FG(colour) || VTERM_COLOR_IS_DEFAULT_BG(colour))
		return -1;
	if (VTERM_COLOR_IS_INDEXED(colour))
		return colour->indexed.idx;
	return 16 + 36 * cube_level(colour->rgb.red) + 6 * cube_level(colour->rgb.green) +
	       cube_level(colour->rgb.blue);
}

static void draw_one(int x, int y, const VTermScreenCell *from) {
	struct cell cell = {.foreground = colour_of(&from->fg),
			    .background = colour_of(&from->bg),
			    .bold = from->attrs.bold,
			    .underline = from->attrs.underline != 0,
			    .italic = from->attrs.italic,
			    .reverse = from->attrs.reverse};

	for (size_t i = 0; i < COUNT(cell.characters) && from->chars[i] != 0; i++)
		cell.characters[i] = from->chars[i];
	if (cell.characters[0] != WIDE_TAIL)
		draw_cell(x, y, &cell);
}

void emulator_draw(struct emulator *emulator, struct area area, bool focused) {
	VTermPos cursor = cursor_of(emulator);
	VTermScreenCell cell;

	for (int y = 0; y < area.height; y++) {
		int row = y - emulator->scrolled;
		const struct past_line *past =
			row < 0 ? emulator->past[(emulator->next + row + SCROLLBACK_LINES) %
						 SCROLLBACK_LINES]
				: NULL;

		for (int x = 0; x < area.width; x++) {
			if (past != NULL && x < past->width)
				draw_one(area.x + x, area.y + y, &past->cells[x]);
			else if (past == NULL &&
				 vterm_screen_get_cell(emulator->screen, (VTermPos){row, x}, &cell))
				draw_one(area.x + x, area.y + y, &cell);
		}
	}
	if (focused && emulator->cursor_visible && emulator->scrolled == 0)
		screen_cursor(area.x + cursor.col, area.y + cursor.row);
}
