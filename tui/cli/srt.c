/* srt.c: cordon srt: the command line of srt, the sandbox runtime. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/cli.h"

enum { GO_ON = -1 };

/* The value of the option at *at: the next word, or what follows "-x" or "--name=". */
static const char *option_value(const strings *words, size_t *at, const char *names) {
	auto_arena struct arena arena = {0};
	const char *word = words->items[*at];
	bool is_long = text_starts(word, "--");
	size_t length = is_long ? strcspn(word, "=") : strnlen(word, 2);

	if (!text_among(arena_strndup(&arena, word, length), names))
		return NULL;
	if (word[length] != '\0')
		return word + length + is_long;
	if (words->items[*at + 1] == NULL)
		return NULL;
	return words->items[++*at];
}

static int take_control_fd(struct invocation *invocation, const char *text) {
	uint64_t fd;
	int flags = text_number(text, INT32_MAX, &fd) && fd > STDERR_FILENO
			    ? fcntl((int)fd, F_GETFL)
			    : -1;

	if (flags < 0 || (flags & O_ACCMODE) == O_WRONLY)
		return usage_error(invocation,
				   "--control-fd must be a readable descriptor, 3 or above, not %s",
				   text);
	invocation->run.control_fd = (int)fd;
	return GO_ON;
}

static int parse(struct invocation *invocation, const char **file, bool *debug) {
	strings *words = &invocation->operands;
	int status = GO_ON;
	size_t at = 0;

	for (const char *value; status == GO_ON && at < words->count && words->items[at][0] == '-';
	     at++) {
		const char *word = words->items[at];

		if (text_equal(word, "--")) {
			at++;
			break;
		}
		if (text_among(word, "-h --help -V --version")) {
			puts(text_among(word, "-h --help") ? srt_command.usage : CORDON_VERSION);
			return 0;
		}
		if (text_among(word, "-d --debug"))
			*debug = true;
		else if ((value = option_value(words, &at, "-s --settings")) != NULL)
			*file = value;
		else if ((value = option_value(words, &at, "-c")) != NULL)
			invocation->line = value;
		else if ((value = option_value(words, &at, "--control-fd")) != NULL)
			status = take_control_fd(invocation, value);
		else
			status = usage_error(invocation, "unknown option, or no value for it: %s",
					     word);
	}
	if (at > 0) {
		words->items += at;
		words->count -= at;
	}
	return status;
}

static int srt_main(struct invocation *invocation) {
	struct arena *arena = &invocation->arena;
	auto_free char *here = getcwd(NULL, 0);
	const char *file = NULL;
	bool debug = false;
	int status = parse(invocation, &file, &debug);

	if (status != GO_ON)
		return status;
	if (text_equal(invocation->line, "") || !choose_command(invocation)) {
		fputs("Error: No command specified. Use -c <command> or provide command "
		      "arguments.\n",
		      stderr);
		return EXIT_FAILURE;
	}
	const char *usual = path_join(arena, env_value("HOME") ?: "/", ".srt-settings.json");
	if (file == NULL && file_type(usual) != 0)
		file = usual;
	if (file != NULL)
		vec_push(arena, &invocation->settings.flag_settings,
			 path_absolute(arena, here ?: "/", file));
	if (debug)
		say("settings: %s", file ?: "none, so no network and only the default writes");
	invocation->settings.srt = true;
	invocation->run.no_prompt = true;
	invocation->run.trace = debug;
	return run_to_exit(invocation, EXIT_FAILURE);
}

const struct subcommand srt_command = {
	"srt",
	"take srt's command line and settings file",
	"cordon srt [-d] [-s FILE] [--control-fd N] (-c STRING | [--] PROGRAM [ARGUMENT...])",
	0,
	EXIT_FAILURE,
	srt_main};
