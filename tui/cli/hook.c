/* hook.c: cordon hook: Claude Code's PreToolUse hook. */
#include "engine/agents/hook.h"

#include "engine/agents/install.h"
#include "engine/settings/describe.h"
#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

enum { EXIT_BLOCK = 2 }; /* with any other status, the agent lets the call through */

static int install_or_uninstall(struct invocation *invocation) {
	struct arena *arena = &invocation->arena;
	auto_settings struct settings *settings = load_or_say(&invocation->settings);
	struct error err;

	if (settings == NULL)
		return EXIT_BLOCK;
	if (invocation->install && invocation->settings.profiles.count > 0 &&
	    !settings_usable(settings, &err)) {
		say_error(&err);
		return EXIT_BLOCK;
	}
	const char *command = hook_command_line(arena, &invocation->settings.profiles, &err);
	const char *file = places_shorten(arena, &settings->places, settings->places.local_file);
	if (command == NULL ||
	    !(invocation->install ? hook_install : hook_uninstall)(settings, command, &err)) {
		say_error(&err);
		return EXIT_BLOCK;
	}
	print_line(invocation->install ? "The hook is in %s. Restart Claude Code, and its Bash "
					 "calls run in Cordon."
				       : "The hook is no longer in %s.",
		   file);

	auto_settings struct settings *after = load_or_say(&invocation->settings);
	if (invocation->install && after != NULL && settings_flag(after, KEY_ENABLED))
		say("Claude Code's own sandbox stays on (%s), and Cordon cannot start inside it",
		    entry_origin(arena, after, settings_first(after, KEY_ENABLED), ", "));
	return 0;
}

static int hook_main(struct invocation *invocation) {
	if (invocation->operands.count > 0 || (invocation->install && invocation->uninstall))
		return usage_error(invocation,
				   "hook takes --install, --uninstall, or a call on its input");
	if (invocation->install || invocation->uninstall)
		return install_or_uninstall(invocation);
	return hook_answer(&invocation->settings) ? 0 : EXIT_BLOCK;
}

const struct subcommand hook_command = {"hook",
					"be Claude Code's PreToolUse hook, or set that up",
					"cordon hook [--install|--uninstall]",
					FOR_ALL | FOR_HOOK,
					EXIT_BLOCK,
					hook_main};
