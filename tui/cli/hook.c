/* hook.c: cordon hook: an agent's hook and shell, and setting those up. */
#include "engine/agents/hook.h"

#include <getopt.h>

#include "engine/agents/checkup.h"
#include "engine/agents/install.h"
#include "engine/agents/prefix.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

enum { EXIT_BLOCK = 2 }; /* with any other status, the agent lets the call through */

/* Set where the prefix hands over to the hook within this process, so nothing can inherit it. */
static bool prefix_in_force;

static bool has_submodules(const struct places *places) {
	auto_arena struct arena arena = {0};

	return file_type(path_join(&arena, places->project, ".gitmodules")) != 0;
}

/* It promises nothing while something is in the way. */
static void report_install(struct command_line *command_line, const struct site *site,
			   const char *file) {
	auto_settings struct settings *settings = load_or_say(&command_line->settings);
	findings found = {0};

	if (settings != NULL)
		checkup_read(&command_line->arena, &found, settings, site);
	if (found.count == 0)
		print_line("The hook is in %s. Restart %s, and its shell commands run in Cordon.",
			   file, known_agents[site->agent].title);
	else
		print_line("The hook is in %s, but something is left to do.", file);
	fflush(stdout);
	vec_each (finding, &found) {
		say("%s", finding->detail);
		say("  %s", finding->cure);
	}
	if (settings != NULL && site->scope == SCOPE_LOCAL && has_submodules(&settings->places))
		say("an agent that starts in a submodule does not read that file; "
		    "install there too, or with --scope user");
}

static int install_or_uninstall(struct command_line *command_line, enum agent_id agent) {
	struct arena *arena = &command_line->arena;
	auto_settings struct settings *settings = load_or_say(&command_line->settings);
	const char *title = known_agents[agent].title;
	bool found = false;
	struct error err;

	if (settings == NULL)
		return EXIT_BLOCK;
	if (command_line->install && command_line->settings.profiles.count > 0 &&
	    !settings_usable(settings, &err))
		return fail_with(&err, EXIT_BLOCK);
	struct site site =
		site_find(arena, &settings->places, agent,
			  text_equal(command_line->scope, "user") ? SCOPE_USER : SCOPE_LOCAL);
	const char *file = places_shorten(arena, &settings->places, site.file);
	if (command_line->install ? !hook_install(settings, &site, &err)
				  : !hook_uninstall(settings, &site, &found, &err))
		return fail_with(&err, EXIT_BLOCK);
	if (command_line->install) {
		report_install(command_line, &site, file);
	} else if (found) {
		print_line("The hook is no longer in %s. Restart %s if it is running.", file,
			   title);
	} else {
		print_line("The hook is not in %s, so nothing changed.", file);
	}
	return 0;
}

/* A launcher has passed on what the agent gave it. */
static int run_as_shell(struct command_line *command_line, enum agent_id agent) {
	const strings *operands = &command_line->operands;

	if (agent == AGENT_OPENCODE && operands->count == 2 && text_equal(operands->items[0], "-c"))
		return prefix_run_opencode(&command_line->settings, &command_line->run,
					   operands->items[1]);
	if (agent != AGENT_CLAUDE || operands->count != 1) {
		say("nothing ran: Cordon is the shell of %s, and was not given %s",
		    known_agents[agent].title,
		    agent == AGENT_OPENCODE ? "-c LINE" : "one line of shell text");
		say("  for a sandboxed terminal: cordon shell; a new release of the agent may need "
		    "a newer Cordon");
		return EXIT_CORDON;
	}

	strings hook = prefix_find_own_hook(&command_line->arena, operands->items[0]);
	if (hook.count == 0)
		return prefix_run_claude(&command_line->settings, &command_line->run,
					 operands->items[0]);
	prefix_in_force = true;
	optind = 0;
	return subcommand_run(&hook_command, (int)hook.count, (char **)hook.items);
}

static int hook_main(struct command_line *command_line) {
	enum agent_id agent = agent_find(command_line->agent_name ?: "claude");
	bool sets_up = command_line->install || command_line->uninstall;

	if (command_line->as_shell)
		return run_as_shell(command_line, agent);
	if (command_line->operands.count > 0 || (command_line->install && command_line->uninstall))
		return usage_error(command_line,
				   "hook takes --install, --uninstall, or a call on its input");
	if (command_line->scope != NULL &&
	    (!sets_up || !text_among(command_line->scope, "local user")))
		return usage_error(
			command_line,
			"--scope takes local or user, and goes with --install or --uninstall");
	if (sets_up)
		return install_or_uninstall(command_line, agent);
	if (command_line->expire) {
		hook_expire();
		return 0;
	}
	return hook_answer(
		       &command_line->settings,
		       (struct hook_options){agent_find(command_line->agent_name), prefix_in_force})
		       ? 0
		       : EXIT_BLOCK;
}

const struct subcommand hook_command = {
	"hook",
	"send an agent's shell commands through Cordon",
	"cordon hook --install|--uninstall [--agent AGENT] [--scope WHERE]\n"
	"       cordon hook [--agent AGENT] <CALL",
	FOR_ALL | FOR_HOOK,
	EXIT_BLOCK,
	hook_main};
