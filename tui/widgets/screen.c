/* screen.c: the terminal while the panel has it. The only file that knows curses. */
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

/*
 * Reports of pastes and of the mouse, and saving the title. Curses reads no keys for us, since a
 * prompt must know which bytes came together.
 */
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

enum { LONGEST_COMMAND = 250 };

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

/* Only printable ASCII goes in, so that no text can end the sequence. The console knows no OSC. */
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

bool screen_move(int x, int y, enum style style) {
	use_style(style);
	return wmove(screen.window, y, x) != ERR;
}

void screen_put(wchar_t character) {
	waddnwstr(screen.window, &character, 1);
}

wchar_t screen_showable(uint32_t character) {
	static const wchar_t in_ascii[][3] = {
		L"·-", L"…~", L"•*", L"▸+", L"▾-", L"→>", L"─-", L"│|", L"┬+", L"┴+", L"●*", L"✓+",
		L"✗x", L"▁_", L"▂.", L"▃:", L"▄-", L"▅=", L"▆+", L"▇#", L"┌+", L"┐+", L"└+", L"┘+"};

	if (character < 0x80)
		return (wchar_t)(character >= ' ' && character != 0x7f ? character : '?');
	if (screen.unicode)
		return wcwidth((wchar_t)character) >= 0 ? (wchar_t)character : L'?';
	for (size_t i = 0; i < COUNT(in_ascii); i++)
		if (character == (uint32_t)in_ascii[i][0])
			return in_ascii[i][1];
	return L'?';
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

void screen_put_cell(int x, int y, const struct cell *cell) {
	wchar_t characters[COUNT(cell->characters) + 1] = {
		cell->characters[0] != 0 ? screen_showable(cell->characters[0]) : L' '};
	int pair = screen.colour
			   ? pair_of(fit_colour(cell->foreground), fit_colour(cell->background))
			   : 0;
	cchar_t shown;

	if (characters[0] >= 0x80 && wcwidth(characters[0]) == 0)
		characters[0] = L' ';
	for (size_t i = 1; i < COUNT(cell->characters) && cell->characters[i] != 0 &&
			   wcwidth(screen_showable(cell->characters[i])) == 0;
	     i++)
		characters[i] = (wchar_t)cell->characters[i];
	use_style(STYLE_PLAIN);
	if (setcchar(&shown, characters,
		     (cell->bold ? A_BOLD : 0) | (cell->underline ? A_UNDERLINE : 0) |
			     (cell->italic ? A_ITALIC : 0) | (cell->reverse ? A_REVERSE : 0),
		     0, &pair) == OK)
		mvwadd_wch(screen.window, y, x, &shown);
}
