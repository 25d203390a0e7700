/* prompt_expiry.c: prompts that answer themselves, in a real session with a very short clock. */
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

#include "engine/session/queue.h"
#include "engine/session/server.h"
#include "platform/base/watch.h"
#include "platform/socket.h"

enum { SOON_MS = 1, NEVER = 0 };

struct scene {
	struct session *session;
	struct link *command;
	unsigned shown, answered;
	enum answer answer;
};

static void on_opened(void *context, UNUSED const struct session_prompt *prompt) {
	((struct scene *)context)->shown++;
}

static void on_closed(UNUSED void *context, UNUSED const struct session_prompt *prompt) {
}

static void on_message(void *context, const struct message *message) {
	struct scene *scene = context;

	assert_non_null(message);
	if (message->type == MESSAGE_ANSWER) {
		scene->answer = message->answer;
		scene->answered++;
	}
}

static int open_scene(void **state) {
	auto_free char *project = xprintf("prompt-expiry-%d", getpid());
	struct settings settings = {.options = &(struct settings_options){0},
				    .places.project_id = project};
	struct scene *scene = xcalloc(1, sizeof(*scene));
	struct session_hooks hooks = {scene, .prompt_opened = on_opened,
				      .prompt_closed = on_closed};

	struct error err;

	*state = scene;
	scene->session = session_open(uv_default_loop(), &settings, &hooks, &err);
	if (scene->session == NULL)
		return -1;
	scene->command = link_open(uv_default_loop(), local_socket_connect(scene->session->name),
				   on_message, scene);
	link_send(scene->command, &(struct message){MESSAGE_HELLO, .command = "test"});
	return 0;
}

static int close_scene(void **state) {
	struct scene *scene = *state;

	link_close(&scene->command);
	session_close(scene->session);
	uv_run(uv_default_loop(), UV_RUN_NOWAIT);
	free(scene);
	return 0;
}

/* Returns whether the question was shown, and not refused at once. */
static bool ask(struct scene *scene, uint64_t expires_ms) {
	struct question question = {QUESTION_COMMAND, expires_ms, .command = "rm -r /"};
	unsigned shown = scene->shown;
	unsigned answered = scene->answered;

	link_send(scene->command, &(struct message){MESSAGE_ASK, .question = &question});
	while (scene->shown == shown && scene->answered == answered)
		loop_step(uv_default_loop());
	return scene->shown > shown;
}

static void await_answer(struct scene *scene, unsigned count) {
	while (scene->answered < count)
		loop_step(uv_default_loop());
}

static void let_expire(struct scene *scene, int times) {
	for (int i = 0; i < times; i++) {
		unsigned answered = scene->answered;

		assert_true(ask(scene, SOON_MS));
		await_answer(scene, answered + 1);
		assert_true(scene->answer < ANSWER_YES);
	}
}

static void after_three_expiries_it_refuses_at_once_until_a_key_comes(void **state) {
	struct scene *scene = *state;

	let_expire(scene, 3);
	assert_false(ask(scene, SOON_MS));
	assert_true(scene->answer < ANSWER_YES);
	session_note_input(scene->session);
	let_expire(scene, 3);
	assert_false(ask(scene, SOON_MS));
}

static void other_prompts_still_show_and_an_answer_starts_the_count_anew(void **state) {
	struct scene *scene = *state;

	let_expire(scene, 3);
	assert_true(ask(scene, NEVER));
	session_answer(scene->session, scene->session->last_prompt_id, ANSWER_YES);
	await_answer(scene, 4);
	assert_int_equal(scene->answer, ANSWER_YES);
	let_expire(scene, 3);
}

static void a_key_stops_the_clock(void **state) {
	struct scene *scene = *state;

	assert_true(ask(scene, 120000));
	const struct alarm *clock = TAILQ_FIRST(&scene->session->prompts)->expiry;
	assert_true(alarm_is_set(clock));
	session_note_input(scene->session);
	assert_false(alarm_is_set(clock));
}

#define in_scene(test) cmocka_unit_test_setup_teardown(test, open_scene, close_scene)

int main(void) {
	const struct CMUnitTest tests[] = {
		in_scene(after_three_expiries_it_refuses_at_once_until_a_key_comes),
		in_scene(other_prompts_still_show_and_an_answer_starts_the_count_anew),
		in_scene(a_key_stops_the_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
