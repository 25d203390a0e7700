/* agent.c: cordon agent: a whole agent in the sandbox. */
#include "engine/agents/whole/catalog.h"
#include "tui/cli/options.h"
#include "tui/cli/run.h"
#include "tui/cli/subcommands.h"

static int agent_main(struct invocation *invocation) {
	struct arena *arena = &invocation->arena;
	const char *name = invocation->operands.count > 0 ? invocation->operands.items[0] : NULL;
	strings names = {0};

	for (const struct agent_kind *kind = agent_kinds; kind->name != NULL; kind++)
		vec_push(arena, &names, kind->name);
	if (name == NULL)
		return usage_error(invocation, "name an agent: %s",
				   strings_join(arena, &names, ", "));
	invocation->agent = agent_kind_find(name);
	if (invocation->agent == NULL)
		return usage_error(invocation,
				   "there is no agent \"%s\"; choose among %s, or use cordon run",
				   name, strings_join(arena, &names, ", "));
	strings_add(arena, &invocation->settings.profiles, name);
	invocation->run.own_localhost = true;
	choose_command(invocation);
	keep_named_pipes(invocation);
	return run_to_exit(invocation, EXIT_CORDON);
}

const struct subcommand agent_command = {
	"agent",
	"run a whole agent in the sandbox: claude, codex, gemini or opencode",
	"cordon agent [OPTION...] NAME [ARGUMENT...]",
	FOR_ALL | FOR_RUNNING | FOR_STAGE,
	EXIT_CORDON,
	agent_main};
