/* error.c: error values, and Cordon's own lines on stderr. */
#include "platform/base/error.h"

#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"

void error_format(struct error *err, int code, const char *format, ...) {
	auto_arena struct arena arena = {0};
	va_list args;

	va_start(args, format);
	const char *what = arena_vprintf(&arena, format, args); /* may quote err->text */
	va_end(args);
	snprintf(err->text, sizeof(err->text), "%.900s%s%s", what, code != 0 ? ": " : "",
		 code != 0 ? strerror(code) : "");
	err->code = code;
	err->cure[0] = '\0';
}

void error_format_cure(struct error *err, const char *format, ...) {
	va_list args;

	va_start(args, format);
	vsnprintf(err->cure, sizeof(err->cure), format, args);
	va_end(args);
}

bool colour_wanted(int fd) {
	return isatty(fd) && env_value("NO_COLOR") == NULL && !text_equal(getenv("TERM"), "dumb");
}

void say(const char *format, ...) {
	auto_arena struct arena arena = {0};
	struct termios modes;
	va_list args;

	va_start(args, format);
	const char *text = text_escape(&arena, arena_vprintf(&arena, format, args));
	va_end(args);

	bool raw = tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST);
	const char *name = colour_wanted(STDERR_FILENO) ? "\033[33mcordon:\033[m" : "cordon:";
	fd_write_text(STDERR_FILENO,
		      arena_printf(&arena, "%s %s%s", name, text, raw ? "\r\n" : "\n"));
}

void say_error(const struct error *err) {
	say("%s", err->text);
	if (err->cure[0] != '\0')
		say("  %s", err->cure);
}
