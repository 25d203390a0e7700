/* run.c: cordon run, cordon shell and cordon-prefix: always in the sandbox. */
#include "tui/cli/run.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/agents/call.h"
#include "engine/agents/known_agents.h"
#include "engine/agents/prefix.h"
#include "engine/agents/whole/agent.h"
#include "engine/gate/gate.h"
#include "engine/run/shell_prompt.h"
#include "engine/shell/program.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/offer.h"
#include "tui/cli/options.h"
#include "tui/cli/subcommands.h"

bool choose_command(struct command_line *command_line) {
	struct arena *arena = &command_line->arena;
	struct run_options *run = &command_line->run;

	if (command_line->line != NULL)
		run->argv = shell_arguments(arena, command_line->line);
	vec_each (word, &command_line->operands)
		vec_push(arena, &run->argv, *word);
	if (run->argv.count > 0)
		run->label = command_line->line ?: shell_join(arena, run->argv.items);
	return run->argv.count > 0;
}

/* The descriptor that a word names, alone or as an option's value; or -1. */
static int descriptor_named_by(const char *word) {
	return strpbrk(word, " \t\n") == NULL ? fd_of_path(strchrnul(word, '/')) : -1;
}

void keep_named_pipes(struct command_line *command_line) {
	struct run_options *run = &command_line->run;
	struct stat info;

	vec_each (word, &command_line->operands) {
		int fd = descriptor_named_by(*word);
		bool wanted = fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0 &&
			      fstat(fd, &info) == 0 && S_ISFIFO(info.st_mode);

		for (size_t i = 0; i < run->keep_count; i++)
			wanted &= run->keep_fds[i] != fd;
		if (wanted && run->keep_count < MAX_KEPT_FDS)
			run->keep_fds[run->keep_count++] = fd;
	}
}

static bool execute(struct run *run, const struct agent_kind *kind, struct error *err) {
	if (kind == NULL)
		return run_execute(run, err);

	struct whole_agent *agent = whole_agent_begin(run, kind, err);
	bool ran = agent != NULL && run_execute(run, err);
	whole_agent_end(agent);
	return ran;
}

int run_to_exit(struct command_line *command_line, int failure_status) {
	struct error err;
	struct run *run = run_begin(&command_line->settings, &command_line->run, &err);

	if (run == NULL || !execute(run, command_line->agent, &err)) {
		say_error(&err);
		if (run != NULL)
			run_free(run);
		return failure_status;
	}
	report_print_violations(&run->report);
	report_print_notes(&run->report);
	if (WIFEXITED(run->status) && WEXITSTATUS(run->status) != 0 &&
	    gate_would_exclude(run->settings.initial, command_line->run.label))
		say_unless(command_line->run.quiet,
			   "excludedCommands matches this, but `cordon run` always sandboxes; to "
			   "honour it: cordon gate -c %s",
			   shell_quote(&command_line->arena, command_line->run.label));
	offer_review(run);
	run_exit(run);
}

static int run_main(struct command_line *command_line) {
	if (!choose_command(command_line))
		return usage_error(command_line, "nothing to run: name a program, or use -c LINE");
	keep_named_pipes(command_line);
	if (command_line->run.for_model) {
		struct decided_call call = {"the hook sent it inside the sandbox",
					    .unconfined_argv = command_line->run.argv};

		command_line->settings.mode_is_inherited = true;
		return call_run_decided(&command_line->settings, &command_line->run, &call);
	}
	return run_to_exit(command_line, EXIT_CORDON);
}

static int shell_main(struct command_line *command_line) {
	if (command_line->line == NULL)
		vec_push(&command_line->arena, &command_line->run.argv,
			 env_value("SHELL") ?: shell_program(&command_line->arena));
	choose_command(command_line);
	/* The panel, which names its session, says so around its terminal. */
	if (command_line->run.argv.count == 1 && isatty(STDIN_FILENO) &&
	    command_line->run.session == NULL)
		command_line->run.argv =
			shell_prompt_command(&command_line->arena, command_line->run.argv.items[0]);
	return run_to_exit(command_line, EXIT_CORDON);
}

const struct subcommand run_command = {
	"run",
	"run a command in the sandbox",
	"cordon run [OPTION...] [--] PROGRAM [ARGUMENT...]\n       cordon run [OPTION...] -c LINE",
	FOR_ALL | FOR_RUNNING | FOR_LINE | FOR_STAGE,
	EXIT_CORDON,
	run_main};

const struct subcommand shell_command = {"shell",
					 "run your shell in the sandbox",
					 "cordon shell [OPTION...]",
					 FOR_ALL | FOR_RUNNING | FOR_LINE | FOR_STAGE,
					 EXIT_CORDON,
					 shell_main};

/* Claude Code hands over one word of shell text, which is never an option of ours. */
int prefix_main(int argc, char **argv) {
	static struct command_line command_line;
	bool as_shell = argc == 3 && text_equal(argv[1], "-c");

	if (argc != 2 && !as_shell) {
		say("cordon-prefix takes a line of shell text, alone or after -c");
		say("  use it as: CLAUDE_CODE_SHELL_PREFIX=%s", argv[0]);
		return EXIT_CORDON;
	}
	command_line.settings.directory =
		as_shell ? agent_working_directory(&command_line.arena, AGENT_OPENCODE)
			 : env_value("CLAUDE_PROJECT_DIR") ?: agent_working_directory(&command_line.arena, AGENT_CLAUDE);
	return prefix_confine(&command_line.settings, &command_line.run, argv[argc - 1]);
}
