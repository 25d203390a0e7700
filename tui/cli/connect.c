/* connect.c: cordon connect HOST PORT: ssh's ProxyCommand inside a sandbox that has no broker. */
#include "proxy/connect.h"

#include <string.h>

#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

static int connect_main(struct command_line *command_line) {

	const char *const *words = command_line->operands.items;
	struct error err;
	struct host host;
	uint16_t port;

	if (command_line->operands.count != 2 || !host_parse(&host, words[0], strlen(words[0])) ||
	    !port_parse(words[1], &port)) {
		say("usage: %s", connect_command.usage);
		return EXIT_USAGE;
	}
	if (!connect_through_proxy(host_format(&command_line->arena, &host, port), &err))
		return fail_with(&err, EXIT_FAILURE);

	return 0;
}

const struct subcommand connect_command = {"connect", NULL,	  "cordon connect HOST PORT",
					   0,	      EXIT_USAGE, connect_main};
