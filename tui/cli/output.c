/* output.c: what the subcommands print. */
#include "tui/cli/output.h"

#include <stdio.h>
#include <unistd.h>

#include "platform/base/text.h"

void print_line(const char *format, ...) {
	auto_arena struct arena arena = {0};
	va_list args;

	va_start(args, format);
	puts(text_escape(&arena, arena_vprintf(&arena, format, args)));
	va_end(args);
}

void print_json(const cJSON *json) {
	auto_free char *text =
		must(isatty(STDOUT_FILENO) ? cJSON_Print(json) : cJSON_PrintUnformatted(json));

	puts(text);
}

const char *styled(struct arena *arena, const char *style, const char *text) {
	return colour_wanted(STDOUT_FILENO) ? arena_printf(arena, "\033[%sm%s\033[m", style, text)
					    : text;
}

int fail_with(const struct error *err, int status) {
	say_error(err);
	return status;
}

struct settings *load_or_say(const struct settings_options *options) {
	struct error err;
	struct settings *settings = settings_load(options, NULL, &err);

	if (settings == NULL)
		say_error(&err);
	return settings;
}
