/* gate.c: cordon gate: deciding an agent's call, and then running it. */
#include "engine/gate/gate.h"

#include "engine/agents/call.h"
#include "tui/cli/options.h"
#include "tui/cli/run.h"
#include "tui/cli/subcommands.h"

static int gate_main(struct invocation *invocation) {
	struct call call = {invocation->line, .retry = invocation->retry,
			    .hosts = invocation->hosts};

	if (invocation->line == NULL || invocation->operands.count > 0)
		return usage_error(invocation, "gate takes the whole call as one word: -c LINE");
	choose_command(invocation);
	if (invocation->agent_name != NULL)
		return call_run_for_agent(&invocation->settings, &invocation->run, call);
	return call_run(&invocation->settings, &invocation->run, call, invocation->result_fd);
}

const struct subcommand gate_command = {
	"gate",
	"decide an agent's call by the rules and the mode, then run it",
	"cordon gate [OPTION...] -c LINE",
	FOR_ALL | FOR_RUNNING | FOR_LINE | FOR_CALL,
	EXIT_CORDON,
	gate_main};
