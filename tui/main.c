/* main.c: choosing the subcommand. */
#include <stdio.h>
#include <string.h>

#include "engine/settings/guess.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/process.h"
#include "proxy/worker.h"
#include "tui/cli/options.h"
#include "tui/cli/run.h"
#include "tui/cli/subcommands.h"

static const struct subcommand *const subcommands[] = {
	&panel_command,	  &run_command,	       &shell_command,	&agent_command, &gate_command,
	&check_command,	  &config_command,     &doctor_command, &learn_command, &changes_command,
	&log_command,	  &serve_command,      &hook_command,	&trust_command, &srt_command,
	&connect_command, &self_check_command,
};

void print_overall_help(void) {
	puts("Cordon runs commands in a sandbox, and asks you before they reach a new host.\n");
	for (size_t i = 0; i < COUNT(subcommands); i++)
		if (subcommands[i]->summary != NULL)
			printf("  cordon %-8s %s\n", subcommands[i]->name, subcommands[i]->summary);
	puts("\nTry: cordon run -- make\nOptions go after the subcommand; see `cordon SUBCOMMAND "
	     "--help` and `man cordon`.");
}

static int refuse_unknown(const char *word) {
	say("there is no subcommand \"%s\"", word);
	for (size_t i = 0; i < COUNT(subcommands); i++)
		if (subcommands[i]->summary != NULL && is_slip_for(word, subcommands[i]->name))
			say("  did you mean: cordon %s", subcommands[i]->name);
	say("  to run that program in the sandbox: cordon run -- %s; for the subcommands: cordon "
	    "--help",
	    word);
	return EXIT_USAGE;
}

static int dispatch(int argc, char **argv) {
	const char *program = path_name(argv[0]);

	if (text_equal(program, WORKER_NAME))
		return worker_main();
	if (text_equal(program, "cordon-prefix"))
		return prefix_main(argc, argv);
	if (text_equal(program, "srt"))
		return subcommand_run(&srt_command, argc, argv);
	if (argc < 2 || argv[1][0] == '-')
		return subcommand_run(&panel_command, argc, argv);
	if (text_equal(argv[1], "help") && argc > 2 && !text_equal(argv[2], "help") &&
	    argv[2][0] != '-')
		return dispatch(3, (char *[]){argv[0], argv[2], (char *)"--help", NULL});
	if (text_equal(argv[1], "help")) {
		print_overall_help();
		return 0;
	}
	for (size_t i = 0; i < COUNT(subcommands); i++)
		if (text_equal(argv[1], subcommands[i]->name))
			return subcommand_run(subcommands[i], argc - 1, argv + 1);
	return refuse_unknown(argv[1]);
}

int main(int argc, char **argv) {
	if (argc < 1)
		return EXIT_USAGE;
	fd_reserve_standard();
	sandbox_note_arguments(argv);
	process_set_name("cordon"); /* process_spawn_self() leaves another */

	int status = dispatch(argc, argv);
	if (fflush(stdout) != 0 && status == 0) {
		say("cannot write the output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
