/* log.c: cordon log. */
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/events/tail.h"
#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

enum { FOLLOW_EVERY_MS = 200 };

static void print_event(void *context, const cJSON *stored) {
	auto_arena struct arena arena = {0};
	const struct command_line *command_line = context;
	struct event event = event_from_json(&arena, stored);

	puts(command_line->json ? json_print(&arena, stored) : event_line(&arena, &event));
}

/* Returns false if nobody reads our output any more, as after "| head -1". */
static bool wait_a_moment(void) {
	return fflush(stdout) == 0 &&
	       poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, FOLLOW_EVERY_MS) <= 0;
}

static int log_main(struct command_line *command_line) {
	struct arena *arena = &command_line->arena;
	struct log_tail tail;
	struct places places;
	struct error err;

	if (command_line->operands.count > 0)
		return usage_error(command_line,
				   "log takes no arguments; for another project, use -C");
	if (!places_find(arena, &places, command_line->settings.directory, &err))
		return fail_with(&err, EXIT_FAILURE);
	if (!log_tail_open(&tail, arena, places.log, &err)) {
		log_tail_close(&tail);
		return fail_with(&err, EXIT_FAILURE);
	}
	if (tail.older < 0 && tail.newer < 0 && !command_line->json && !command_line->follow)
		say("nothing has been logged for %s yet", places.project);
	do
		log_tail_read(&tail, print_event, command_line);
	while (command_line->follow && wait_a_moment());
	log_tail_close(&tail);
	return 0;
}

const struct subcommand log_command = {"log",
				       "show this project's past decisions and refusals",
				       "cordon log [-f] [--json]",
				       FOR_ALL | FOR_JSON | FOR_LOG,
				       EXIT_USAGE,
				       log_main};
