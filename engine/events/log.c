/* log.c: a project's past decisions, as JSON Lines. */
#include "engine/events/log.h"

#include <stdio.h>
#include <sys/file.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"

enum { LOG_ROTATE_SIZE = 4 << 20 };

const char *log_file(struct arena *arena, const char *log, int generation) {
	return arena_printf(arena, "%s%s.jsonl", log, generation > 0 ? ".1" : "");
}

/* A full disk may have cut the last line short, which must not spoil the next one too. */
static bool ends_in_mid_line(int fd) {
	off_t size = lseek(fd, 0, SEEK_END);
	char last;

	/* At a page's end it may as well be another command's write that is half done. */
	return size > 0 && size % 4096 != 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
}

static void rotate_if_full(int fd, const char *path, const char *older) {
	struct stat written;
	struct stat named;

	/* Under the lock, only one of several writers still finds the file by its name. */
	if (fstat(fd, &written) == 0 && written.st_size > LOG_ROTATE_SIZE &&
	    flock(fd, LOCK_EX | LOCK_NB) == 0 && stat(path, &named) == 0 &&
	    same_file(&written, &named))
		rename(path, older);
}

void log_append(const char *log, const struct event *event) {
	auto_json cJSON *json = event_to_json(event);
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer line = {0};
	const char *path = log_file(&arena, log, 0);
	int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
	auto_close int fd = open(path, flags, 0600);

	if (fd < 0 && make_directories(path_parent(&arena, path), 0700))
		fd = open(path, flags, 0600);
	if (fd < 0)
		return;
	if (ends_in_mid_line(fd))
		buffer_add_byte(&line, '\n');
	json_add_line(&line, json);
	/* One write, so that the lines of commands that run at once do not mix. */
	if (write(fd, line.data, line.length) > 0)
		rotate_if_full(fd, path, log_file(&arena, log, 1));
}
