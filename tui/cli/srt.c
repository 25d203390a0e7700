/* srt.c: cordon srt: the command line of srt, the sandbox runtime. */
#include "engine/settings/srt.h"

#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/options.h"
#include "tui/cli/run.h"
#include "tui/cli/subcommands.h"

static const char options_help[] =
	"  -c STRING            run it with the shell\n"
	"  -s, --settings FILE  srt's settings, in place of ~/.srt-settings.json\n"
	"  -d, --debug          name the settings file, and each path that is refused\n"
	"  --control-fd N       each line of JSON on N replaces the network lists\n"
	"  -V, --version        print the version\n";

static int take_control_fd(struct command_line *command_line, const char *text) {
	uint64_t fd;
	int flags = text_number(text, INT32_MAX, &fd) && fd > STDERR_FILENO
			    ? fcntl((int)fd, F_GETFL)
			    : -1;

	if (flags < 0 || (flags & O_ACCMODE) == O_WRONLY)
		return usage_error(command_line,
				   "--control-fd must be a readable descriptor, 3 or above, not %s",
				   text);
	command_line->run.control_fd = (int)fd;
	return GO_ON;
}

static int parse(struct command_line *command_line, const char **file, bool *debug) {
	enum { CONTROL_FD = 256 };
	static const struct option accepted[] = {
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'V'},
		{"debug", no_argument, NULL, 'd'},
		{"settings", required_argument, NULL, 's'},
		{"control-fd", required_argument, NULL, CONTROL_FD},
		{0},
	};
	int status = GO_ON;

	for (int id; status == GO_ON && (id = getopt_long(command_line->argc, command_line->argv,
							  "+:hVds:c:", accepted, NULL)) != -1;) {
		if (id == 'h') {
			printf("Usage: %s\n\nOptions:\n%s", srt_command.usage, options_help);
			status = 0;
		} else if (id == 'V') {
			puts(CORDON_VERSION);
			status = 0;
		} else if (id == 'd') {
			*debug = true;
		} else if (id == 's') {
			*file = optarg;
		} else if (id == 'c') {
			command_line->line = optarg;
		} else {
			status = id == CONTROL_FD ? take_control_fd(command_line, optarg)
						  : option_error(command_line, id);
		}
	}
	take_operands(command_line);
	return status;
}

static int srt_main(struct command_line *command_line) {
	struct arena *arena = &command_line->arena;
	const char *here = path_current(arena);
	const char *file = NULL;
	bool debug = env_value("SRT_DEBUG") != NULL;
	int status = parse(command_line, &file, &debug);

	if (status != GO_ON)
		return status;
	if (text_equal(command_line->line, "") || !choose_command(command_line)) {
		fputs("Error: No command specified. Use -c <command> or provide command "
		      "arguments.\n",
		      stderr);
		return EXIT_FAILURE;
	}
	const char *usual = path_join(arena, env_value("HOME") ?: "/", ".srt-settings.json");
	if (file == NULL && file_type(usual) != 0)
		file = usual;
	if (file != NULL)
		vec_push(arena, &command_line->settings.flag_settings,
			 path_absolute(arena, here ?: "/", file));
	if (debug)
		say("settings: %s", file ?: "none, so no network and only the default writes");
	command_line->settings.dialect = &srt_dialect;
	command_line->run.no_prompt = true;
	command_line->run.trace = debug;
	return run_to_exit(command_line, EXIT_FAILURE);
}

const struct subcommand srt_command = {
	"srt",
	"take srt's command line and settings file",
	"cordon srt [-d] [-s FILE] [--control-fd N] (-c STRING | [--] PROGRAM [ARGUMENT...])",
	0,
	EXIT_FAILURE,
	srt_main};
