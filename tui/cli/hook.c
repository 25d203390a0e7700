/* hook.c: cordon hook: an agent's hook and shell, and setting those up. */
#include "engine/agents/hook.h"

#include <getopt.h>

#include "engine/agents/checkup.h"
#include "engine/agents/install.h"
#include "engine/agents/prefix.h"
#include "platform/base/text.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

enum { EXIT_BLOCK = 2 }; /* with any other status, the agent lets the call through */

/* Set where the prefix hands over to the hook within this process, so nothing can inherit it. */
static bool prefix_in_force;

/* It promises nothing while something is in the way. */
static void report_install(struct invocation *invocation, const struct site *site,
			   const char *file) {
	auto_settings struct settings *settings = load_or_say(&invocation->settings);
	findings found = {0};

	if (settings != NULL)
		checkup_read(&invocation->arena, &found, settings, site);
	if (found.count == 0)
		print_line("The hook is in %s. Restart %s, and its shell commands run in Cordon.",
			   file, known_agents[site->agent].title);
	else
		print_line("The hook is in %s, but something is left to do.", file);
	fflush(stdout);
	vec_each (finding, &found) {
		say("%s", finding->detail);
		say("  %s", finding->remedy);
	}
}

static int install_or_uninstall(struct invocation *invocation, enum agent_id agent) {
	struct arena *arena = &invocation->arena;
	auto_settings struct settings *settings = load_or_say(&invocation->settings);
	const char *title = known_agents[agent].title;
	bool found = false;
	struct error err;

	if (settings == NULL)
		return EXIT_BLOCK;
	if (invocation->install && invocation->settings.profiles.count > 0 &&
	    !settings_usable(settings, &err))
		return fail_with(&err, EXIT_BLOCK);
	struct site site =
		site_find(arena, &settings->places, agent,
			  text_equal(invocation->scope, "user") ? SCOPE_USER : SCOPE_LOCAL);
	const char *file = places_shorten(arena, &settings->places, site.file);
	if (invocation->install ? !hook_install(settings, &site, &err)
				: !hook_uninstall(settings, &site, &found, &err))
		return fail_with(&err, EXIT_BLOCK);
	if (invocation->install) {
		report_install(invocation, &site, file);
	} else if (found) {
		print_line("The hook is no longer in %s. Restart %s if it is running.", file,
			   title);
	} else {
		print_line("The hook is not in %s, so nothing changed.", file);
	}
	return 0;
}

/* A launcher has passed on what the agent gave it. */
static int run_as_shell(struct invocation *invocation, enum agent_id agent) {
	const strings *operands = &invocation->operands;

	if (agent == AGENT_OPENCODE && operands->count == 2 && text_equal(operands->items[0], "-c"))
		return prefix_run_opencode(&invocation->settings, &invocation->run,
					   operands->items[1]);
	if (agent != AGENT_CLAUDE || operands->count != 1) {
		say("nothing ran: Cordon is the shell of %s, and was not given %s",
		    known_agents[agent].title,
		    agent == AGENT_OPENCODE ? "-c LINE" : "one line of shell text");
		say("  for a sandboxed terminal: cordon shell; a new release of the agent may need "
		    "a newer Cordon");
		return EXIT_CORDON;
	}

	strings hook = prefix_find_own_hook(&invocation->arena, operands->items[0]);
	if (hook.count == 0)
		return prefix_run_claude(&invocation->settings, &invocation->run,
					 operands->items[0]);
	prefix_in_force = true;
	optind = 0;
	return subcommand_run(&hook_command, (int)hook.count, (char **)hook.items);
}

static int hook_main(struct invocation *invocation) {
	enum agent_id agent = agent_find(invocation->agent_name ?: "claude");
	bool sets_up = invocation->install || invocation->uninstall;

	if (invocation->as_shell)
		return run_as_shell(invocation, agent);
	if (invocation->operands.count > 0 || (invocation->install && invocation->uninstall))
		return usage_error(invocation,
				   "hook takes --install, --uninstall, or a call on its input");
	if (invocation->scope != NULL && (!sets_up || !text_among(invocation->scope, "local user")))
		return usage_error(
			invocation,
			"--scope takes local or user, and goes with --install or --uninstall");
	if (sets_up)
		return install_or_uninstall(invocation, agent);
	if (invocation->expire) {
		hook_expire();
		return 0;
	}
	return hook_answer(
		       &invocation->settings,
		       (struct hook_options){agent_find(invocation->agent_name), prefix_in_force})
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
