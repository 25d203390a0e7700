/* trust.c: cordon trust. */
#include "engine/settings/trust.h"

#include "engine/settings/describe.h"
#include "engine/settings/trust_record.h"
#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

static bool accept_pending(struct arena *arena, const struct settings *settings,
			   struct error *err) {
	entries pending = trust_pending(arena, settings);

	if (!settings_usable(settings, err) ||
	    (pending.count > 0 && !trust_record(settings, &pending, true, err)))
		return false;
	print_line(pending.count > 0 ? "Now trusted (to undo: cordon trust --revoke):"
				     : "Nothing in this repository's settings waits for trust.");
	vec_each (entry, &pending)
		print_line("  %s", entry_origin(arena, settings, *entry, ", "));
	return true;
}

static int trust_main(struct command_line *command_line) {
	struct error err;
	size_t count = 0;

	if (command_line->operands.count > 0)
		return usage_error(command_line,
				   "trust takes no arguments; for another directory, use -C");
	command_line->settings.trust_all = false;
	auto_settings struct settings *settings = load_or_say(&command_line->settings);
	if (settings == NULL)
		return EXIT_FAILURE;
	if (command_line->revoke ? !trust_revoke(settings, &count, &err)
				 : !accept_pending(&command_line->arena, settings, &err))
		return fail_with(&err, EXIT_FAILURE);
	if (command_line->revoke)
		print_line("Revoked the trust in %zu %s.", count, count == 1 ? "entry" : "entries");
	return 0;
}

const struct subcommand trust_command = {"trust",
					 "accept what this repository's settings widen",
					 "cordon trust [--revoke]",
					 FOR_ALL | FOR_TRUST,
					 EXIT_USAGE,
					 trust_main};
