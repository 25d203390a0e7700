/* options.c: reading a command line, and starting its subcommand. */
#include "tui/cli/options.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "engine/agents/installed.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "tui/cli/option_table.h"

enum { LONG_ONLY = 256 }; /* plus its index, the id of an option that has no letter */

int usage_error(const struct command_line *command_line, const char *format, ...) {
	auto_arena struct arena arena = {0};
	const char *name = command_line->subcommand->name;
	va_list args;

	va_start(args, format);
	say("%s", arena_vprintf(&arena, format, args));
	va_end(args);
	say("  for the usage: cordon %s%s--help", name, *name != '\0' ? " " : "");
	return command_line->subcommand->usage_status;
}

/* Once -C has had its effect. */
static int anchor_paths(struct command_line *command_line) {
	struct arena *arena = &command_line->arena;
	struct settings_options *settings = &command_line->settings;
	const char *here = path_current(arena) ?: "/nonexistent";

	vec_each (given, &settings->flag_settings)
		if ((*given)[strspn(*given, " \t\r\n")] != '{')
			*given = path_absolute(arena, here, *given);
	if (settings->env_file != NULL)
		settings->env_file = path_absolute(arena, here, settings->env_file);
	vec_each (directory, &settings->added_directories) {
		if (!is_directory(*directory))
			return usage_error(command_line, "--add-dir %s: there is no such directory",
					   *directory);
		*directory =
			path_real(arena, **directory == '/' ? *directory
							    : path_join(arena, here, *directory));
	}
	return GO_ON;
}

int option_error(const struct command_line *command_line, int id) {
	if (id == '?' && optopt > 0 && optopt < LONG_ONLY)
		return usage_error(command_line, "unknown option -%c", optopt);
	return usage_error(command_line, id == '?' ? "unknown option %s" : "%s needs a value",
			   command_line->argv[optind - 1]);
}

void take_operands(struct command_line *command_line) {
	command_line->operands = (strings){0};
	for (int i = optind; i < command_line->argc; i++)
		vec_push(&command_line->arena, &command_line->operands, command_line->argv[i]);
}

static int id_of(const struct option_row *row) {
	return row->letter != 0 ? row->letter : LONG_ONLY + (int)(row - option_rows);
}

static int take_options(struct command_line *command_line) {
	unsigned groups = command_line->subcommand->groups;
	VEC(struct option) names = {0};
	auto_buffer struct buffer letters = {0};
	const struct option_row *row;
	int status = GO_ON;

	/* With "+", our options end at the program. */
	buffer_add_text(&letters, groups & FOR_RUNNING ? "+:" : ":");
	for (row = option_rows; row->groups != 0; row++) {
		int argument =
			argument_is_optional(row) ? optional_argument : row->argument != NULL;

		if ((row->groups & groups) && row->name != NULL)
			vec_push(&command_line->arena, &names,
				 (struct option){row->name, argument, NULL, id_of(row)});
		if ((row->groups & groups) && row->letter != 0)
			buffer_printf(&letters, "%c%s", row->letter, argument ? ":" : "");
	}
	for (int id;
	     status == GO_ON && (id = getopt_long(command_line->argc, command_line->argv,
						  letters.data, names.items, NULL)) != -1;) {
		if (id == '?' || id == ':')
			return option_error(command_line, id);
		for (row = option_rows; id_of(row) != id; row++)
			continue;
		status = option_take(command_line, row, optarg);
	}
	return status;
}

static int parse(struct command_line *command_line) {
	int status = command_line->subcommand->groups != 0 ? take_options(command_line) : GO_ON;

	if (status != GO_ON)
		return status;
	take_operands(command_line);
	return anchor_paths(command_line);
}

int subcommand_run(const struct subcommand *subcommand, int argc, char **argv) {
	struct command_line command_line = {.subcommand = subcommand, .argc = argc, .argv = argv};
	int status = parse(&command_line);

	/* Looking for the hook takes time, and makes no difference to a plain run or to a hook. */
	if ((subcommand->groups & FOR_CALL) || !(subcommand->groups & (FOR_RUNNING | FOR_HOOK)))
		command_line.settings.has_hook = hook_is_installed;
	if (status == GO_ON)
		status = subcommand->main(&command_line);
	arena_free(&command_line.arena);
	return status;
}
