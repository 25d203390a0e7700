/* screen.c: drawing on the terminal. The only file that knows curses. */
#include "tui/widgets/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <wchar.h>

#include "platform/base/fd.h"
#include "platform/base/lazy.h"
#include "platform/base/text.h"

/* We read keys ourselves, since a prompt must know which bytes came together. The title is pushed
 * and popped with the reports. */
#define REPORTS_ON "\033[22;2t\033[?2004h\033[?1000h\033[?1006h"
#define REPORTS_OFF "\033[?1006l\033[?1000l\033[?2004l\033[23;2t"

/* Its variables, such as stdscr and LINES, cannot be reached this way. */
// clang-format off
#define FUNCTIONS(F) \
	F(alloc_pair) F(beep) F(clearok) F(curs_set) F(endwin) F(getmaxx) F(getmaxy) \
	F(has_colors) F(mvwadd_wch) F(mvwaddch) F(mvwaddnwstr) F(newterm) F(newwin) F(noecho) \
	F(nonl) F(raw) F(resize_term) F(setcchar) F(start_color) F(termname) F(tigetnum) \
	F(tigetstr) F(typeahead) F(use_default_colors) F(waddnwstr) F(wattr_set) F(werase) \
	F(wmove) F(wrefresh)
// clang-format on

bool curses_load(struct error *err);
LAZY_LIBRARY(curses_load, "libncursesw.so.6", FUNCTIONS)

enum { ELLIPSIS = 0x2026, LONGEST_WORD = 12, LONGEST_COMMAND = 250 };

static struct {
	WINDOW *window; /* NULL while the screen is closed */
	struct termios before;
	bool unicode, colour, reports;
	int palette_size, cursor_x, cursor_y;
	uint64_t title; /* its hash */
} screen;

static void set_reports(const char *sequence) {
	if (screen.reports)
		fd_write_text(STDOUT_FILENO, sequence);
}

/* Only what is safe in a signal handler. The signal then takes its default course. */
static void restore_after_crash(int number) {
	set_reports(REPORTS_OFF "\033[m\033[?25h\033[?1049l");
	tcsetattr(STDIN_FILENO, TCSANOW, &screen.before);
	raise(number);
}

bool screen_open(struct error *err) {
	static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

	if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &screen.before) != 0) {
		error_set(err, 0, "the panel needs a terminal");
		return error_cure(
			err, "without one, use `cordon config`, `cordon run` or `cordon serve`");
	}
	setlocale(LC_CTYPE, "");
	screen.unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
	if (!curses_load(err))
		return false;
	if (newterm(NULL, stdout, stdin) != NULL)
		screen.window = newwin(0, 0, 0, 0);
	if (screen.window == NULL || tigetstr("cup") == NULL) {
		screen_close();
		error_set(err, 0, "the terminal type \"%s\" is unknown, or cannot move its cursor",
			  getenv("TERM") ?: "");
		return error_cure(err, "set TERM to what this terminal is, such as xterm-256color");
	}
	raw();
	noecho();
	nonl();
	typeahead(-1);
	screen.colour = has_colors() && env_value("NO_COLOR") == NULL && start_color() == OK &&
			use_default_colors() == OK;
	screen.palette_size = screen.colour ? tigetnum("colors") : 0;
	screen.reports = tigetstr("kmous") != NULL;
	set_reports(REPORTS_ON);
	for (size_t i = 0; i < COUNT(crashes); i++)
		sigaction(crashes[i],
			  &(struct sigaction){.sa_handler = restore_after_crash,
					      .sa_flags = (int)SA_RESETHAND},
			  NULL);
	atexit(screen_close);
	return true;
}

void screen_close(void) {
	if (screen.window == NULL)
		return;
	set_reports(REPORTS_OFF);
	endwin();
	screen.window = NULL;
}

void screen_lend(void) {
	set_reports(REPORTS_OFF);
	endwin();
}

void screen_reclaim(void) {
	set_reports(REPORTS_ON);
	screen_resize();
}

void screen_suspend(void) {
	screen_lend();
	raise(SIGSTOP);
	screen_reclaim();
}

void screen_resize(void) {
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0)
		resize_term(size.ws_row, size.ws_col);
	screen_repaint();
}

void screen_repaint(void) {
	screen.title = 0;
	clearok(screen.window, true);
}

/* Only printable ASCII goes in, so that no text can end the sequence. The console has none such. */
static void send_command(const char *prefix, const char *text) {
	auto_buffer struct buffer out = {0};

	if (screen.window == NULL || !screen.reports || text_starts(termname(), "linux"))
		return;
	buffer_printf(&out, "\033]%s", prefix);
	for (; *text != '\0' && out.length < LONGEST_COMMAND; text++)
		buffer_add_byte(&out, *text >= ' ' && *text <= '~' && *text != ';' ? *text : '?');
	buffer_printf(&out, "\033\\");
	fd_write(STDOUT_FILENO, out.data, out.length);
}

/* Some terminals know both sequences, and would show two. */
void screen_notify(const char *text) {
	bool takes_777 = env_value("VTE_VERSION") != NULL || text_starts(termname(), "rxvt") ||
			 text_starts(termname(), "foot");

	beep();
	send_command(takes_777 ? "777;notify;cordon;" : "9;cordon: ", text);
}

void screen_title(const char *title) {
	uint64_t hash = text_hash(title, strlen(title));

	if (hash != screen.title)
		send_command("2;", title);
	screen.title = hash;
}

struct area screen_begin(void) {
	werase(screen.window);
	screen.cursor_x = -1;
	return (struct area){0, 0, getmaxx(screen.window), getmaxy(screen.window)};
}

void screen_cursor(int x, int y) {
	screen.cursor_x = x;
	screen.cursor_y = y;
}

void screen_end(void) {
	if (screen.cursor_x >= 0)
		wmove(screen.window, screen.cursor_y, screen.cursor_x);
	curs_set(screen.cursor_x >= 0);
	wrefresh(screen.window);
}

static int pair_of(int foreground, int background) {
	int pair = screen.colour && (foreground >= 0 || background >= 0)
			   ? alloc_pair(foreground, background)
			   : 0;

	return pair > 0 ? pair : 0;
}

/*
 * The background is not known, and the 16 named colours are faint on many a light one. So where
 * there are 256 we take middle shades, whose contrast is over 3.5 against both white and black.
 */
static void use_style(enum style style) {
	static const struct {
		attr_t attributes;
		int named, shade;
	} looks[] = {
		[STYLE_PLAIN] = {A_NORMAL, -1, -1},
		[STYLE_MUTED] = {A_NORMAL, -1, 244},
		[STYLE_BOLD] = {A_BOLD, -1, -1},
		[STYLE_HEADING] = {A_BOLD, COLOR_CYAN, 32},
		[STYLE_ACCENT] = {A_NORMAL, COLOR_CYAN, 32},
		[STYLE_GOOD] = {A_NORMAL, COLOR_GREEN, 29},
		[STYLE_CAUTION] = {A_NORMAL, COLOR_YELLOW, 166},
		[STYLE_FAULT] = {A_BOLD, COLOR_RED, 197},
		[STYLE_REMOVED] = {A_NORMAL, COLOR_RED, 197},
		[STYLE_SELECTED] = {A_REVERSE, -1, -1},
	};
	bool shaded = screen.palette_size >= 256;
	int pair = pair_of(shaded ? looks[style].shade : looks[style].named, -1);

	wattr_set(screen.window, style == STYLE_MUTED && !shaded ? A_DIM : looks[style].attributes,
		  0, &pair);
}

/* What this terminal can show in a character's place. */
static wchar_t showable(uint32_t character) {
	static const wchar_t in_ascii[][3] = {L"·-", L"…~", L"•*", L"▸+", L"▾-", L"→>", L"─-",
					      L"│|", L"┬+", L"┴+", L"●*", L"✓+", L"✗x", L"▁_",
					      L"▂.", L"▃:", L"▄-", L"▅=", L"▆+", L"▇#"};

	if (character < 0x80)
		return (wchar_t)(character >= ' ' && character != 0x7f ? character : '?');
	if (screen.unicode)
		return wcwidth((wchar_t)character) >= 0 ? (wchar_t)character : L'?';
	for (size_t i = 0; i < COUNT(in_ascii); i++)
		if (character == (uint32_t)in_ascii[i][0])
			return in_ascii[i][1];
	return L'?';
}

/* Steps over one character of escaped text. */
static wchar_t next_character(const char **text, int *columns) {
	uint32_t character;
	size_t length = utf8_decode(*text, 4, &character);
	wchar_t shown = showable(character);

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
		waddnwstr(screen.window, (wchar_t[]){next_character(&from, &columns)}, 1);
}

static int draw_clipped(int x, int y, int width, enum style style, const char *text, int tail) {
	auto_arena struct arena arena = {0};
	const char *safe = text_escape(&arena, text);
	const char *end = safe;
	int used = advance(&end, width);

	if (width <= 0 || wmove(screen.window, y, x) == ERR)
		return 0;
	use_style(style);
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
	waddnwstr(screen.window, (wchar_t[]){showable(ELLIPSIS)}, 1);
	if (tail > 0) {
		advance(&end, text_width(end) - tail +
				      1); /* one more, should a wide character straddle */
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

void draw_fill(struct area area, enum style style) {
	use_style(style);
	for (int y = area.y; y < area.y + area.height; y++)
		for (int x = area.x; x < area.x + area.width; x++)
			mvwaddch(screen.window, y, x, ' ');
}

static void draw_line(int x, int y, int width, wchar_t fancy, wchar_t plain) {
	for (int i = 0; i < width; i++)
		mvwaddnwstr(screen.window, y, x + i, screen.unicode ? &fancy : &plain, 1);
}

void draw_rule(int x, int y, int width) {
	use_style(STYLE_MUTED);
	draw_line(x, y, width, L'─', L'-');
}

void draw_divider(int x, int top, int bottom) {
	for (int y = top; y <= bottom; y++)
		draw_text(x, y, 1, STYLE_MUTED, y == top ? "┬" : y == bottom ? "┴" : "│");
}

void draw_box(struct area area, enum style style) {
	int right = area.x + area.width - 1;
	int bottom = area.y + area.height - 1;

	draw_fill(area, STYLE_PLAIN);
	use_style(style);
	for (int y = area.y; y <= bottom; y++) {
		bool edge = y == area.y || y == bottom;

		draw_line(area.x, y, 1,
			  y == area.y	? L'┌'
			  : y == bottom ? L'└'
					: L'│',
			  edge ? L'+' : L'|');
		draw_line(area.x + 1, y, edge ? area.width - 2 : 0, L'─', L'-');
		draw_line(right, y, 1,
			  y == area.y	? L'┐'
			  : y == bottom ? L'┘'
					: L'│',
			  edge ? L'+' : L'|');
	}
}

/* The nearest that this terminal has. */
static int fit_colour(int colour) {
	if (colour < screen.palette_size)
		return colour;
	if (colour < 16)
		return colour - 8;
	if (colour >= 232)
		return colour >= 244 ? COLOR_WHITE : COLOR_BLACK;
	colour -= 16;
	return (colour / 36 > 2) | (colour / 6 % 6 > 2) << 1 | (colour % 6 > 2) << 2;
}

void draw_cell(int x, int y, const struct cell *cell) {
	wchar_t characters[COUNT(cell->characters) + 1] = {
		cell->characters[0] != 0 ? showable(cell->characters[0]) : L' '};
	int pair = screen.colour
			   ? pair_of(fit_colour(cell->foreground), fit_colour(cell->background))
			   : 0;
	cchar_t shown;

	if (characters[0] >= 0x80 && wcwidth(characters[0]) == 0)
		characters[0] = L' ';
	for (size_t i = 1; i < COUNT(cell->characters) && cell->characters[i] != 0 &&
			   wcwidth(showable(cell->characters[i])) == 0;
	     i++)
		characters[i] = (wchar_t)cell->characters[i];
	use_style(STYLE_PLAIN);
	if (setcchar(&shown, characters,
		     (cell->bold ? A_BOLD : 0) | (cell->underline ? A_UNDERLINE : 0) |
			     (cell->italic ? A_ITALIC : 0) | (cell->reverse ? A_REVERSE : 0),
		     0, &pair) == OK)
		mvwadd_wch(screen.window, y, x, &shown);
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
