/* pending.c: a link-time stand-in for the panel, which is not written yet. */
#include "tui/cli/cli.h"

static int no(UNUSED struct invocation *invocation) {
	return EXIT_USAGE;
}

const struct subcommand panel_command = {"", "open the panel", "", FOR_ALL, EXIT_USAGE, no};
