/* log.c: cordon log. */
#include "engine/events/log.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/lines.h"
#include "tui/cli/options.h"
#include "tui/cli/output.h"
#include "tui/cli/subcommands.h"

enum { FOLLOW_EVERY_MS = 200 };

static void print_new(int fd, struct line_reader *reader, bool json) {
	const char *line;
	size_t length;

	while (fd >= 0 && fd_read_some(fd, &reader->input, 65536) > 0) {
		for (enum line_result result;
		     (result = line_next(reader, &line, &length)) != LINE_NONE;) {
			auto_arena struct arena arena = {0};
			auto_json cJSON *stored =
				result == LINE_READY ? json_parse(line, length) : NULL;
			struct event event = event_from_json(&arena, stored);

			if (cJSON_IsObject(stored)) /* a full disk may have cut a line short */
				puts(json ? json_print(&arena, stored)
					  : event_line(&arena, &event));
		}
	}
}

static void forget_partial_line(struct line_reader *reader) {
	buffer_free(&reader->input);
	*reader = (struct line_reader){0};
}

static bool is_named(int fd, const char *path) {
	struct stat opened;
	struct stat named;

	return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && same_file(&opened, &named);
}

/* Returns false if nobody reads our output any more, as after "| head -1". */
static bool wait_a_moment(void) {
	return fflush(stdout) == 0 &&
	       poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, FOLLOW_EVERY_MS) <= 0;
}

static void follow(const char *path, int *fd, struct line_reader *reader, bool json) {
	while (wait_a_moment()) {
		bool rotated = !is_named(*fd, path); /* asked first, so that no line is missed */

		print_new(*fd, reader, json);
		if (rotated) {
			fd_close(fd);
			forget_partial_line(reader);
			*fd = open(path, O_RDONLY | O_CLOEXEC);
			print_new(*fd, reader, json);
		}
	}
}

static int log_main(struct command_line *command_line) {
	struct arena *arena = &command_line->arena;
	struct line_reader reader = {0};
	struct places places;
	struct error err;

	if (command_line->operands.count > 0)
		return usage_error(command_line,
				   "log takes no arguments; for another project, use -C");
	if (!places_find(arena, &places, command_line->settings.directory, &err))
		return fail_with(&err, EXIT_FAILURE);
	auto_close int older = open(log_file(arena, places.log, 1), O_RDONLY | O_CLOEXEC);
	auto_close int newer = open(log_file(arena, places.log, 0), O_RDONLY | O_CLOEXEC);
	if (newer < 0 && errno != ENOENT) {
		say("cannot read %s: %s", log_file(arena, places.log, 0), strerror(errno));
		return EXIT_FAILURE;
	}
	if (older < 0 && newer < 0 && !command_line->json && !command_line->follow)
		say("nothing has been logged for %s yet", places.project);
	print_new(older, &reader, command_line->json);
	forget_partial_line(&reader);
	print_new(newer, &reader, command_line->json);
	if (command_line->follow)
		follow(log_file(arena, places.log, 0), &newer, &reader, command_line->json);
	buffer_free(&reader.input);
	return 0;
}

const struct subcommand log_command = {"log",
				       "show this project's past decisions and refusals",
				       "cordon log [-f] [--json]",
				       FOR_ALL | FOR_JSON | FOR_LOG,
				       EXIT_USAGE,
				       log_main};
