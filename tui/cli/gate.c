/* gate.c: cordon gate: deciding an agent's call, and then running it. */
#include "engine/gate/gate.h"

#include "engine/agents/call.h"
#include "tui/cli/options.h"
#include "tui/cli/run.h"
#include "tui/cli/subcommands.h"

static int gate_main(struct command_line *command_line) {
	struct call call = {command_line->line, .retry = command_line->retry,
			    .hosts = command_line->hosts};

	if (command_line->line == NULL || command_line->operands.count > 0)
		return usage_error(command_line, "gate takes the whole call as one word: -c LINE");
	choose_command(command_line);
	if (command_line->agent_name != NULL)
		return call_run_for_agent(&command_line->settings, &command_line->run, call);
	return call_run(&command_line->settings, &command_line->run, call, command_line->result_fd);
}

const struct subcommand gate_command = {
	"gate",
	"decide an agent's call by the rules and the mode, then run it",
	"cordon gate [OPTION...] -c LINE",
	FOR_ALL | FOR_RUNNING | FOR_LINE | FOR_CALL,
	EXIT_CORDON,
	gate_main};
