/* control.c: srt's --control-fd, on which each line is a whole new configuration. */
#include "engine/run/control.h"

#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/lines.h"
#include "platform/base/watch.h"

#define DROPPED "a configuration on --control-fd is dropped: "

struct control {
	int fd;
	struct watch *watch;
	struct line_reader reader;
	struct live_settings *settings;
};

static void take_line(struct live_settings *settings, const char *line, size_t length) {
	auto_arena struct arena arena = {0};
	const char *text = arena_strndup(&arena, line, length);
	struct error err;

	if (text[strspn(text, " \t\r")] != '\0' && !live_settings_replace(settings, text, &err))
		say(DROPPED "%s", err.text);
}

static void on_input(void *context, UNUSED int events) {
	struct control *control = context;
	ssize_t got = fd_read_some(control->fd, &control->reader.input, 65536);
	const char *line;
	size_t length;

	if (got == 0 || (got < 0 && errno != EAGAIN)) {
		buffer_add_byte(&control->reader.input, '\n');
		watch_close(&control->watch);
	}
	for (enum line_result result;
	     (result = line_next(&control->reader, &line, &length)) != LINE_NONE;) {
		if (result == LINE_READY)
			take_line(control->settings, line, length);
		else
			say(DROPPED "it is too long");
	}
}

struct control *control_open(uv_loop_t *loop, int fd, struct live_settings *settings) {
	if (fd == 0)
		return NULL;

	struct control *control = xcalloc(1, sizeof(*control));
	*control = (struct control){.fd = fd, .settings = settings};
	control->watch = watch_open(loop, fd, on_input, control);
	return control;
}

void control_close(struct control *control) {
	if (control == NULL)
		return;
	watch_close(&control->watch);
	buffer_free(&control->reader.input);
	free(control);
}
