/* agent.c: cordon agent: a whole agent in the sandbox. */
#include "engine/agents/whole/catalog.h"
#include "tui/cli/options.h"
#include "tui/cli/run.h"
#include "tui/cli/subcommands.h"

static int agent_main(struct command_line *command_line) {
	struct arena *arena = &command_line->arena;
	const char *name =
		command_line->operands.count > 0 ? command_line->operands.items[0] : NULL;
	strings names = {0};

	for (const struct agent_kind *kind = agent_kinds; kind->name != NULL; kind++)
		vec_push(arena, &names, kind->name);
	if (name == NULL)
		return usage_error(command_line, "name an agent: %s",
				   strings_join(arena, &names, ", "));
	command_line->agent = agent_kind_find(name);
	if (command_line->agent == NULL)
		return usage_error(command_line,
				   "there is no agent \"%s\"; choose among %s, or use cordon run",
				   name, strings_join(arena, &names, ", "));
	strings_add(arena, &command_line->settings.profiles, name);
	command_line->run.own_localhost = true;
	choose_command(command_line);
	keep_named_pipes(command_line);
	return run_to_exit(command_line, EXIT_CORDON);
}

const struct subcommand agent_command = {
	"agent",
	"run a whole agent in the sandbox: claude, codex, gemini or opencode",
	"cordon agent [OPTION...] NAME [ARGUMENT...]",
	FOR_ALL | FOR_RUNNING | FOR_STAGE,
	EXIT_CORDON,
	agent_main};
