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

bool choose_command(struct invocation *invocation) {
	struct arena *arena = &invocation->arena;
	struct run_options *run = &invocation->run;

	if (invocation->line != NULL)
		run->argv = shell_arguments(arena, invocation->line);
	vec_each (word, &invocation->operands)
		vec_push(arena, &run->argv, *word);
	if (run->argv.count > 0)
		run->label = invocation->line ?: shell_join(arena, run->argv.items);
	return run->argv.count > 0;
}

/* The descriptor that a word names, alone or as an option's value; or -1. */
static int descriptor_named_by(const char *word) {
	return strpbrk(word, " \t\n") == NULL ? fd_of_path(strchrnul(word, '/')) : -1;
}

void keep_named_pipes(struct invocation *invocation) {
	struct run_options *run = &invocation->run;
	struct stat info;

	vec_each (word, &invocation->operands) {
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

int run_to_exit(struct invocation *invocation, int failure_status) {
	struct error err;
	struct run *run = run_begin(&invocation->settings, &invocation->run, &err);

	if (run == NULL || !execute(run, invocation->agent, &err)) {
		say_error(&err);
		if (run != NULL)
			run_free(run);
		return failure_status;
	}
	report_print_violations(&run->report);
	report_print_notes(&run->report);
	if (WIFEXITED(run->status) && WEXITSTATUS(run->status) != 0 &&
	    gate_would_exclude(run->settings.initial, invocation->run.label))
		say_unless(invocation->run.quiet,
			   "excludedCommands matches this, but `cordon run` always sandboxes; to "
			   "honour it: cordon gate -c %s",
			   shell_quote(&invocation->arena, invocation->run.label));
	offer_review(run);
	run_exit(run);
}

static int run_main(struct invocation *invocation) {
	if (!choose_command(invocation))
		return usage_error(invocation, "nothing to run: name a program, or use -c LINE");
	keep_named_pipes(invocation);
	if (invocation->run.for_model) {
		struct decided_call call = {"the hook sent it inside the sandbox",
					    .unconfined_argv = invocation->run.argv};

		invocation->settings.mode_is_inherited = true;
		return call_run_decided(&invocation->settings, &invocation->run, &call);
	}
	return run_to_exit(invocation, EXIT_CORDON);
}

static int shell_main(struct invocation *invocation) {
	if (invocation->line == NULL)
		vec_push(&invocation->arena, &invocation->run.argv,
			 env_value("SHELL") ?: shell_program(&invocation->arena));
	choose_command(invocation);
	/* The panel, which names its session, says so around its terminal. */
	if (invocation->run.argv.count == 1 && isatty(STDIN_FILENO) &&
	    invocation->run.session == NULL)
		invocation->run.argv =
			shell_prompt_command(&invocation->arena, invocation->run.argv.items[0]);
	return run_to_exit(invocation, EXIT_CORDON);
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
	static struct invocation invocation;
	bool as_shell = argc == 3 && text_equal(argv[1], "-c");

	if (argc != 2 && !as_shell) {
		say("cordon-prefix takes a line of shell text, alone or after -c");
		say("  use it as: CLAUDE_CODE_SHELL_PREFIX=%s", argv[0]);
		return EXIT_CORDON;
	}
	invocation.settings.directory =
		as_shell ? agent_working_directory(&invocation.arena, AGENT_OPENCODE)
			 : env_value("CLAUDE_PROJECT_DIR") ?: agent_working_directory(&invocation.arena, AGENT_CLAUDE);
	return prefix_confine(&invocation.settings, &invocation.run, argv[argc - 1]);
}
