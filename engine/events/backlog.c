/* backlog.c: a log's events, newest first, a few at a time. */

#include "engine/events/backlog.h"

#include <string.h>
#include <unistd.h>

#include "engine/events/log.h"
#include "platform/base/fd.h"

enum { GENERATIONS = 2, WINDOW = 64 * 1024 }; /* a longer line counts as damaged */

struct backlog {
	int fds[GENERATIONS];
	off_t unread[GENERATIONS]; /* from the start of each file */
	int generation;
	size_t held; /* the last so many of the unread bytes are in the window */
	char window[WINDOW];
};

struct backlog *backlog_open(const char *log) {
	auto_arena struct arena arena = {0};
	struct backlog *backlog = xcalloc(1, sizeof(*backlog));

	for (int i = 0; i < GENERATIONS; i++) {
		backlog->fds[i] = open(log_file(&arena, log, i), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		backlog->unread[i] = lseek(backlog->fds[i], 0, SEEK_END);
	}
	return backlog;
}

/* Where the last line that is held begins, or NULL if that is before the window. */
static const char *find_last_line(const struct backlog *backlog) {
	const char *end =
		backlog->held > 0 ? memrchr(backlog->window, '\n', backlog->held - 1) : NULL;

	return end != NULL ? end + 1 : NULL;
}

static bool fill_window(struct backlog *backlog) {
	for (; backlog->generation < GENERATIONS; backlog->generation++) {
		off_t unread = backlog->unread[backlog->generation];
		off_t size = unread < WINDOW ? unread : WINDOW;

		backlog->held = size > 0 ? (size_t)size : 0;
		if (size > 0 && pread(backlog->fds[backlog->generation], backlog->window,
				      backlog->held, unread - size) == size)
			return true;
	}
	backlog->held = 0;
	return false;
}

bool backlog_next(struct backlog *backlog, struct arena *arena, struct event *event) {
	if (find_last_line(backlog) == NULL && !fill_window(backlog))
		return false;

	const char *line = find_last_line(backlog) ?: backlog->window;
	size_t length = (size_t)(backlog->window + backlog->held - line);
	auto_json cJSON *json = json_parse(line, length);

	backlog->held -= length;
	backlog->unread[backlog->generation] -= (off_t)length;
	*event = event_from_json(arena, json);
	return true;
}

void backlog_close(struct backlog **owner) {
	for (int i = 0; *owner != NULL && i < GENERATIONS; i++)
		fd_close(&(*owner)->fds[i]);
	free(*owner);
	*owner = NULL;
}
