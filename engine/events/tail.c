/* tail.c: a log's events, oldest first, and then those that are added. */
#include "engine/events/tail.h"

#include "engine/events/log.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"

bool log_tail_open(struct log_tail *tail, struct arena *arena, const char *log, struct error *err) {
	*tail = (struct log_tail){log_file(arena, log, 0)};
	tail->older = open(log_file(arena, log, 1), O_RDONLY | O_CLOEXEC);
	tail->newer = open(tail->path, O_RDONLY | O_CLOEXEC);
	return tail->newer >= 0 || errno == ENOENT ||
	       error_set(err, errno, "cannot read %s", tail->path);
}

static void read_to_end(struct log_tail *tail, int fd, log_visitor *visit, void *context) {
	const char *line;
	size_t length;

	while (fd >= 0 && fd_read_some(fd, &tail->reader.input, 65536) > 0) {
		for (enum line_result result;
		     (result = line_next(&tail->reader, &line, &length)) != LINE_NONE;) {
			auto_json cJSON *stored =
				result == LINE_READY ? json_parse(line, length) : NULL;

			if (cJSON_IsObject(stored)) /* a full disk may have cut a line short */
				visit(context, stored);
		}
	}
}

/* Half a line at its end will never be finished. */
static void leave_file(struct log_tail *tail, int *fd) {
	fd_close(fd);
	buffer_free(&tail->reader.input);
	tail->reader = (struct line_reader){0};
}

static bool is_named(int fd, const char *path) {
	struct stat opened;
	struct stat named;

	return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && same_file(&opened, &named);
}

void log_tail_read(struct log_tail *tail, log_visitor *visit, void *context) {
	bool rotated =
		!is_named(tail->newer, tail->path); /* asked first, so that no line is missed */

	if (tail->older >= 0) {
		read_to_end(tail, tail->older, visit, context);
		leave_file(tail, &tail->older);
	}
	read_to_end(tail, tail->newer, visit, context);
	if (rotated) {
		leave_file(tail, &tail->newer);
		tail->newer = open(tail->path, O_RDONLY | O_CLOEXEC);
		read_to_end(tail, tail->newer, visit, context);
	}
}

void log_tail_close(struct log_tail *tail) {
	leave_file(tail, &tail->older);
	leave_file(tail, &tail->newer);
}
