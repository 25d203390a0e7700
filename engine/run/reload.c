/* reload.c: settings that change while a command runs. Only its hosts follow them. */
#include <string.h>

#include "engine/run/parts.h"
#include "platform/base/fd.h"
#include "platform/base/lines.h"
#include "platform/base/text.h"

static bool was_noticed(const struct settings *settings, const struct notice *notice) {
	vec_each (old, &settings->notices)
		if (text_equal(old->text, notice->text))
			return true;
	return false;
}

static void adopt(struct run *run, struct settings *fresh) {
	struct settings *old = run->current;

	vec_each (notice, &fresh->notices)
		if (run->started && notice->level == NOTICE_WARNING && !was_noticed(old, notice))
			run_say(run, "%s", notice->text);
	if (run->paths == NULL)
		run->settings = fresh;
	run->current = fresh;
	if (old != run->settings)
		settings_free(old);
}

void run_refresh_settings(struct run *run, bool force) {
	struct error err;

	if (!force && !settings_stale(run->rejected ?: run->current))
		return;

	struct settings *fresh = settings_load(&run->settings_options, run->current, &err);
	settings_free(run->rejected);
	run->rejected = NULL;
	if (settings_usable(fresh, &err)) {
		adopt(run, fresh);
	} else {
		run_say(run, "%s; this command keeps the settings it had", err.text);
		run->rejected = fresh;
	}
}

void run_adopt_session_state(struct run *run) {
	if (shared_state_apply(&run->arena, client_state(run->client), &run->settings_options,
			       run->paths == NULL))
		run_refresh_settings(run, true);
}

/* srt's --control-fd: each line is a whole new configuration. */
struct control {
	struct run *run;
	struct watch *watch;
	struct line_reader reader;
	char *text; /* of the configuration in force, which the settings options borrow */
	const char *documents[2];
};

static void take_line(struct control *control, const char *line, size_t length) {
	struct run *run = control->run;
	strings before = run->settings_options.flag_settings;
	auto_free char *text = xprintf(" %.*s", (int)length, line); /* with a space, never a path */
	struct error err;

	if (text[strspn(text, " \t\r")] == '\0')
		return;
	run->settings_options.flag_settings = (strings){(const char *[]){text, NULL}, 1, 2};
	struct settings *fresh = settings_load(&run->settings_options, NULL, &err);
	run->settings_options.flag_settings = before;
	if (fresh == NULL || !settings_usable(fresh, &err)) {
		say("a configuration on --control-fd is dropped: %s", err.text);
		settings_free(fresh);
		return;
	}
	adopt(run, fresh);
	free(control->text);
	control->documents[0] = control->text = xstrdup(text);
	run->settings_options.flag_settings = (strings){control->documents, 1, 2};
}

static void on_control(void *context, UNUSED int events) {
	struct control *control = context;
	ssize_t got =
		fd_read_some(control->run->options->control_fd, &control->reader.input, 65536);
	const char *line;
	size_t length;

	if (got == 0 || (got < 0 && errno != EAGAIN)) {
		buffer_add_byte(&control->reader.input, '\n');
		watch_close(&control->watch);
	}
	for (enum line_result result;
	     (result = line_next(&control->reader, &line, &length)) != LINE_NONE;) {
		if (result == LINE_READY)
			take_line(control, line, length);
		else
			say("a configuration on --control-fd is dropped: it is too long");
	}
}

struct control *control_open(struct run *run) {
	if (run->options->control_fd == 0)
		return NULL;

	struct control *control = xcalloc(1, sizeof(*control));
	control->run = run;
	control->watch = watch_open(run->loop, run->options->control_fd, on_control, control);
	return control;
}

void control_close(struct control *control) {
	if (control == NULL)
		return;
	if (control->text != NULL) {
		strings last = {0};

		vec_push(&control->run->arena, &last,
			 arena_strdup(&control->run->arena, control->text));
		control->run->settings_options.flag_settings = last;
	}
	watch_close(&control->watch);
	buffer_free(&control->reader.input);
	free(control->text);
	free(control);
}
