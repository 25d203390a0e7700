/* log.c: a project's past events, as JSON Lines. */
#include "engine/events/log.h"

#include <stdio.h>
#include <sys/file.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"

enum { LOG_ROTATE_SIZE = 4 << 20 };
enum { LOCK_ATTEMPTS = 200, LOCK_PAUSE_US = 1000 };

const char *log_file(struct arena *arena, const char *log, int generation) {
	return arena_printf(arena, "%s%s.jsonl", log, generation > 0 ? ".1" : "");
}

static bool ends_in_mid_line(int fd) {
	off_t size = lseek(fd, 0, SEEK_END);
	char last;

	return size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
}

/*
 * A full disk may have cut the last line short, which must not spoil the next one too. Another
 * command's write looks the same while it is half done, so writers hold a shared lock.
 */
static bool last_line_is_cut(int fd) {
	for (int attempt = 0; ends_in_mid_line(fd); attempt++) {
		if (attempt == LOCK_ATTEMPTS || flock(fd, LOCK_EX | LOCK_NB) == 0)
			return ends_in_mid_line(fd);
		usleep(LOCK_PAUSE_US);
	}
	return false;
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

int log_append(const char *log, const struct event *event) {
	auto_json cJSON *json = event_to_json(event);
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer line = {0};
	const char *path = log_file(&arena, log, 0);
	int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
	auto_close int fd = open(path, flags, 0600);

	if (fd < 0 && make_directories(path_parent(&arena, path), 0700))
		fd = open(path, flags, 0600);
	if (fd < 0)
		return errno;
	if (last_line_is_cut(fd))
		buffer_add_byte(&line, '\n');
	json_add_line(&line, json);
	flock(fd, LOCK_SH | LOCK_NB);
	/* One write, so that the lines of commands that run at once do not mix. */
	ssize_t written = write(fd, line.data, line.length);
	if (written != (ssize_t)line.length)
		return written < 0 ? errno : ENOSPC;
	rotate_if_full(fd, path, log_file(&arena, log, 1));
	return 0;
}
