/*
 * reviewer.c: running cordon.reviewer.
 *
 * It runs outside the sandbox, so it must not come to run anything that a command wrote: neither as
 * itself, nor by way of its directory, PATH or another such variable.
 */
#include "engine/session/reviewer.h"

#include <string.h>

#include "engine/policy/build.h"
#include "engine/policy/paths.h"
#include "engine/policy/protect.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"

enum { MAX_ANSWER = 4096 };

struct reviewer {
	uv_process_t process;
	struct alarm *deadline;
	int output;
	void (*answered)(void *, enum answer); /* NULL once it has been called, or must not be */
	void *context;
};

bool reviewer_in_force(const struct settings *settings) {
	return settings->mode == MODE_AUTO && settings_first(settings, KEY_REVIEWER) != NULL;
}

static void say_failed(const char *why) {
	say("the reviewer (cordon.reviewer) %s, so the question is left to a person", why);
}

static bool is_in_reach(struct arena *arena, const struct paths *paths, const char *path) {
	struct resolved real = path_resolve(arena, path);

	return paths_grant_covers(paths, &real);
}

/* Ours, less each path in a value, or in a list of them, that commands can write. */
static strings safe_environment(struct arena *arena, const struct paths *paths) {
	strings variables = {0};

	for (char **variable = environ; *variable != NULL; variable++) {
		const char *value = strchrnul(*variable, '=');
		strings parts = strings_split(arena, value + (*value == '='), ":");
		strings kept = {0};

		vec_each (part, &parts)
			if (**part != '/' || !is_in_reach(arena, paths, *part))
				vec_push(arena, &kept, *part);
		if (kept.count == parts.count)
			vec_push(arena, &variables, *variable);
		else if (kept.count > 0)
			vec_push(arena, &variables,
				 arena_printf(arena, "%.*s=%s", (int)(value - *variable), *variable,
					      strings_join(arena, &kept, ":")));
	}
	return variables;
}

/* The word alone, or the result that a client of "cordon serve" would send. */
static enum answer read_answer(int output) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};

	if (lseek(output, 0, SEEK_SET) != 0 || !fd_read_all(output, &text, MAX_ANSWER))
		return ANSWER_NONE;
	auto_json cJSON *json = json_parse(buffer_text(&text), text.length);
	const char *word = json_text(json_get(json, "result") ?: json, "answer")
				   ?: text_trim(&arena, buffer_text(&text));
	if (text_among(word, "yes always alwaysPrefix"))
		return ANSWER_YES;
	return text_equal(word, "no") ? ANSWER_NO : ANSWER_NONE;
}

static void free_reviewer(uv_handle_t *handle) {
	struct reviewer *reviewer = handle->data;

	fd_close(&reviewer->output);
	free(reviewer);
}

void reviewer_cancel(struct reviewer *reviewer) {
	if (reviewer == NULL)
		return;
	uv_kill(-reviewer->process.pid, SIGKILL);
	reviewer->answered = NULL;
	alarm_close(&reviewer->deadline);
}

static void on_reviewer_exit(uv_process_t *process, int64_t status, int signal) {
	struct reviewer *reviewer = process->data;
	bool succeeded = status == 0 && signal == 0;
	enum answer answer = succeeded ? read_answer(reviewer->output) : ANSWER_NONE;

	alarm_close(&reviewer->deadline);
	uv_close((uv_handle_t *)process, free_reviewer);
	if (reviewer->answered == NULL)
		return;
	if (answer == ANSWER_NONE)
		say_failed(succeeded ? "printed neither yes nor no" : "failed");
	reviewer->answered(reviewer->context, answer);
}

static void on_deadline(void *context) {
	struct reviewer *reviewer = context;
	void (*answered)(void *, enum answer) = reviewer->answered;

	reviewer_cancel(reviewer);
	say_failed("did not answer in time");
	answered(reviewer->context, ANSWER_NONE);
}

/* Files rather than pipes, so that neither side ever waits for the other. */
static int spawn(uv_loop_t *loop, struct reviewer *reviewer, const char *program,
		 const strings *environment, const char *scratch, const struct question *question) {
	auto_buffer struct buffer line = {0};
	auto_json cJSON *prompt = question_to_json(question);
	auto_close int input = make_directories(scratch, 0700) ? file_open_unnamed(scratch) : -1;

	json_add_line(&line, prompt);
	reviewer->output = file_open_unnamed(scratch);
	if (input < 0 || reviewer->output < 0 || !fd_write(input, line.data, line.length) ||
	    lseek(input, 0, SEEK_SET) != 0)
		return -errno;

	uv_stdio_container_t streams[] = {{UV_INHERIT_FD, {.fd = input}},
					  {UV_INHERIT_FD, {.fd = reviewer->output}},
					  {UV_INHERIT_FD, {.fd = STDERR_FILENO}}};
	uv_process_options_t options = {
		.exit_cb = on_reviewer_exit,
		.file = program,
		.args = (char *[]){(char *)program, NULL},
		.env = environment->count > 0 ? (char **)environment->items : (char *[]){NULL},
		.cwd = "/",
		.flags = UV_PROCESS_DETACHED,
		.stdio_count = COUNT(streams),
		.stdio = streams,
	};
	return uv_spawn(loop, &reviewer->process, &options);
}

struct reviewer *reviewer_start(uv_loop_t *loop, const struct settings *settings,
				const struct question *question, uint64_t limit_ms,
				void (*answered)(void *, enum answer), void *context) {
	auto_arena struct arena arena = {0};
	const char *program = settings_first(settings, KEY_REVIEWER)->path;
	struct question unsaved = *question;
	struct error err;
	struct paths *paths = paths_build(settings, false, &err);
	bool safe = paths != NULL && !is_in_reach(&arena, paths, program);
	strings environment = safe ? safe_environment(&arena, paths) : (strings){0};

	paths_free(paths);
	if (!safe) {
		say_failed("lies where commands can write");
		say("  move %s out of the writable directories", program);
		return NULL;
	}

	struct reviewer *reviewer = xcalloc(1, sizeof(*reviewer));
	*reviewer = (struct reviewer){
		.process.data = reviewer, .answered = answered, .context = context};
	unsaved.can_remember = false;
	int code = spawn(loop, reviewer, program, &environment, settings->places.state, &unsaved);
	if (code == 0) {
		reviewer->deadline = alarm_open(loop, on_deadline, reviewer);
		alarm_set(reviewer->deadline, limit_ms);
		return reviewer;
	}
	say_failed(arena_printf(&arena, "cannot be run (%s: %s)", program, strerror(-code)));
	if (reviewer->process.loop != NULL)
		uv_close((uv_handle_t *)&reviewer->process, free_reviewer);
	else
		free_reviewer((uv_handle_t *)&reviewer->process);
	return NULL;
}

struct outcome {
	bool done;
	enum answer answer;
};

static void take_outcome(void *context, enum answer answer) {
	*(struct outcome *)context = (struct outcome){true, answer};
}

enum answer reviewer_ask(uv_loop_t *loop, const struct settings *settings,
			 const struct question *question, uint64_t limit_ms) {
	struct outcome outcome = {0};

	if (reviewer_in_force(settings) &&
	    reviewer_start(loop, settings, question, limit_ms, take_outcome, &outcome) != NULL)
		while (!outcome.done)
			loop_step(loop);
	return outcome.answer;
}
