/* log.c: a project's past decisions, as JSON Lines. */
#include "engine/events/log.h"

#include <stdio.h>
#include <sys/file.h>
#include <time.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

const char *log_file(struct arena *arena, const struct places *places, int generation) {
	return arena_printf(arena, "%s/log/%s%s.jsonl", places->state, places->project_id,
			    generation > 0 ? ".1" : "");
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

void log_append(const struct places *places, const cJSON *event) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer line = {0};
	const char *path = log_file(&arena, places, 0);
	int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
	auto_close int fd = open(path, flags, 0600);

	if (fd < 0 && make_directories(path_parent(&arena, path), 0700))
		fd = open(path, flags, 0600);
	if (fd < 0)
		return;
	if (ends_in_mid_line(fd))
		buffer_add_byte(&line, '\n');
	json_add_line(&line, event);
	/* One write, so that the lines of commands that run at once do not mix. */
	if (write(fd, line.data, line.length) > 0)
		rotate_if_full(fd, path, log_file(&arena, places, 1));
}

const char *event_time(struct arena *arena, const cJSON *event, bool with_date) {
	struct tm parts = {0};
	char text[32] = "?";

	if (strptime(json_text_or_empty(event, "time"), "%Y-%m-%dT%H:%M:%SZ", &parts) != NULL &&
	    localtime_r(&(time_t){timegm(&parts)}, &parts) != NULL)
		strftime(text, sizeof(text), with_date ? "%F %T" : "%T", &parts);
	return arena_strdup(arena, text);
}

const char *size_text(struct arena *arena, uint64_t bytes) {
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
	double size = (double)bytes;
	size_t unit = 0;

	for (; size >= 1000 && unit + 1 < COUNT(units); unit++)
		size /= 1024;
	return arena_printf(arena, "%.*f %s", unit > 0 && size < 10, size, units[unit]);
}

const char *event_line(struct arena *arena, const cJSON *event) {
	auto_buffer struct buffer line = {0};
	const char *process = json_text_or_empty(event, "process");

	buffer_printf(&line, "%s  %-6s %-7s %s", event_time(arena, event, true),
		      json_text_or_empty(event, "verdict"), json_text_or_empty(event, "kind"),
		      json_text_or_empty(event, "target"));
	if (*process != '\0')
		buffer_printf(&line, " (%s)", process);
	buffer_printf(&line, ": %s", json_text_or_empty(event, "reason"));
	if (json_text(event, "rule") != NULL)
		buffer_printf(&line, " [%s]", json_text(event, "rule"));
	if (json_get(event, "sent") != NULL)
		buffer_printf(&line, ", sent %s, received %s",
			      size_text(arena, json_count(event, "sent")),
			      size_text(arena, json_count(event, "received")));
	if (!text_equal(json_text(event, "kind"), "command"))
		buffer_printf(&line, ", in `%s`", json_text_or_empty(event, "command"));
	return text_escape(arena, line.data);
}
