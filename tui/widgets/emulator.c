/* emulator.c: a terminal inside the panel, on libvterm. */
#include "tui/widgets/emulator.h"

#include <string.h>
#include <vterm.h>

#include "platform/base/lazy.h"
#include "tui/widgets/escape_filter.h"
#include "tui/widgets/reflow.h"

#define LIBRARY "libvterm.so.0"

// clang-format off
#define FUNCTIONS(F) \
	F(vterm_color_is_equal) \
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
LAZY_LIBRARY(emulator_library_load, LIBRARY, FUNCTIONS)

enum { MAX_REPLIES = 1 << 20 };

struct emulator {
	VTerm *terminal;
	VTermScreen *screen;
	struct escape_filter filter;
	struct buffer *replies;
	int width, height;
	bool cursor_visible, full_screen;
	struct cell_line *past[SCROLLBACK_LINES]; /* a ring, whose newest line is before next */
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

	free(emulator->past[emulator->next]);
	emulator->past[emulator->next] = cell_line_create(cells, width);
	emulator->next = (emulator->next + 1) % SCROLLBACK_LINES;
	emulator->past_count += emulator->past_count < SCROLLBACK_LINES;
	emulator_scroll(emulator, emulator->scrolled > 0); /* what is being read stays put */
	return 1;
}

/*
 * Its structures have changed while its file name has not, and its own check of that aborts. So we
 * tell its releases apart by a function that each added.
 */
static bool check_release(struct error *err) {
	enum { NEWEST_KNOWN = 3 };
	int built = VTERM_VERSION_MINOR < NEWEST_KNOWN ? VTERM_VERSION_MINOR : NEWEST_KNOWN;
	int found = lazy_has(LIBRARY, "vterm_screen_enable_reflow")	       ? NEWEST_KNOWN
		    : lazy_has(LIBRARY, "vterm_state_set_selection_callbacks") ? 2
									       : 1;

	if (found == built)
		return true;
	error_set(err, 0, "Terminal was built for libvterm 0.%d, but this machine has 0.%d%s",
		  VTERM_VERSION_MINOR, found, found == NEWEST_KNOWN ? " or later" : "");
	return error_cure(err, "build Cordon here, or use cordon shell in another window");
}

struct emulator *emulator_create(int width, int height, struct buffer *replies, struct error *err) {
	static const VTermScreenCallbacks callbacks = {.settermprop = set_property,
						       .sb_pushline = keep_line};

	if (!emulator_library_load(err) || !check_release(err))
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

static void feed(struct emulator *emulator, const char *bytes, size_t size) {
	enum { PIECE = 1024 }; /* libvterm puts a piece's characters on its stack */

	for (size_t at = 0, end; at < size; at = end) {
		end = size - at < PIECE ? size : at + PIECE;
		/* It has several decoders, and may give each a part of a character. */
		while (end < size && (bytes[end] & 0xc0) == 0x80)
			end++;
		vterm_input_write(emulator->terminal, bytes + at, end - at);
	}
}

void emulator_show(struct emulator *emulator, const char *bytes, size_t size) {
	static const char erase_scrollback[] = "\033[3J";
	auto_buffer struct buffer tame = {0};

	escape_filter_pass(&emulator->filter, bytes, size, &tame);

	const char *rest = buffer_text(&tame);
	const char *end = rest + tame.length;
	for (const char *found; (found = memmem(rest, (size_t)(end - rest), erase_scrollback,
						strlen(erase_scrollback))) != NULL;
	     rest = found + strlen(erase_scrollback)) {
		feed(emulator, rest, (size_t)(found - rest));
		emulator->past_count = emulator->scrolled = 0;
	}
	feed(emulator, rest, (size_t)(end - rest));
}

bool emulator_is_full_screen(const struct emulator *emulator) {
	return emulator->full_screen;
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

static void send_sequence(struct emulator *emulator, const char *sequence) {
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

	send_sequence(emulator, sequence);
}

/* The line that many above the screen's first. */
static const struct cell_line *line_back(const struct emulator *emulator, int count) {
	return emulator->past[(emulator->next - count + SCROLLBACK_LINES) % SCROLLBACK_LINES];
}

/* What draws a screen again, and where its cursor then is. */
struct picture {
	struct reflow reflow;
	VTermPos cursor;
};

/* A full-screen program lays its screen out itself, so that one is only clipped. */
static struct picture take_picture(struct emulator *emulator, int width, int height) {
	struct picture picture = {{width, .clips = emulator->full_screen}};
	auto_free VTermScreenCell *cells = xcalloc((size_t)emulator->width, sizeof(*cells));
	auto_free struct cell_line **rows =
		xcalloc((size_t)emulator->height, sizeof(struct cell_line *));
	VTermPos cursor = cursor_of(emulator);
	int used = cursor.row + 1;

	for (int y = 0; y < emulator->height; y++) {
		for (int x = 0; x < emulator->width; x++)
			vterm_screen_get_cell(emulator->screen, (VTermPos){y, x}, &cells[x]);
		rows[y] = cell_line_create(cells, emulator->width);
		used = rows[y]->width > 0 && y >= used ? y + 1 : used;
	}
	for (int back = emulator->full_screen ? 0 : emulator->past_count; back > 0; back--)
		reflow_add(&picture.reflow, line_back(emulator, back), 0);

	int first = picture.reflow.has_lines ? picture.reflow.at.row + 1 : 0;
	for (int y = 0; y < emulator->height; y++) {
		bool kept = y < used && (y < height || !emulator->full_screen);
		VTermPos at = kept ? reflow_add(&picture.reflow, rows[y], cursor.col) : cursor;

		if (y == cursor.row)
			picture.cursor = at;
	}
	/* What was cleared away stays above a screen that was not full. */
	int top = picture.reflow.at.row + 1 - height;
	for (; used < emulator->height && top < first; top++)
		buffer_add_text(&picture.reflow.text, "\033[m\r\n");
	picture.cursor.row -= top > 0 ? top : 0;
	for (int y = 0; y < emulator->height; y++)
		free(rows[y]);
	return picture;
}

/* Keeps the pen. Older libvterm leaves the cursor and the saved cursor outside a smaller screen. */
static void draw_picture(struct emulator *emulator, struct picture *picture) {
	send_sequence(emulator, "\033[H\0337\033[m\033(B\017\033[2J");
	feed(emulator, buffer_text(&picture->reflow.text), picture->reflow.text.length);
	send_sequence(emulator, "\0338");
	move_cursor(emulator, picture->cursor);
	send_sequence(emulator, "\0337");
	buffer_free(&picture->reflow.text);
}

/* libvterm's own resizing loses text, so everything is taken off the screens and drawn again. */
bool emulator_resize(struct emulator *emulator, int width, int height) {
	bool full_screen = emulator->full_screen;
	struct picture alternate = {0};

	if (width == emulator->width && height == emulator->height)
		return false;
	if (full_screen) {
		alternate = take_picture(emulator, width, height);
		send_sequence(emulator, "\033[?1049l");
	}

	struct picture primary = take_picture(emulator, width, height);
	send_sequence(emulator, "\033[?69h\033[s\033[?69l\033[r\033[H"); /* no margins */
	vterm_set_size(emulator->terminal, height, width);
	emulator->width = width;
	emulator->height = height;
	emulator->past_count = emulator->scrolled = 0;
	draw_picture(emulator, &primary);
	if (full_screen) {
		send_sequence(emulator, "\033[?1049h");
		draw_picture(emulator, &alternate);
		/* Where the shell goes on afterwards. */
		move_cursor(emulator, primary.cursor);
		send_sequence(emulator, "\0337");
		move_cursor(emulator, alternate.cursor);
	}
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
		screen_put_cell(x, y, &cell);
}

void emulator_draw(struct emulator *emulator, struct area area, bool focused) {
	VTermPos cursor = cursor_of(emulator);
	VTermScreenCell cell;

	for (int y = 0; y < area.height; y++) {
		int row = y - emulator->scrolled;
		const struct cell_line *past = row < 0 ? line_back(emulator, -row) : NULL;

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
