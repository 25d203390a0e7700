/* session.c: whatever a command says to its session, nothing of it stays once it has gone. */
#include <sys/socket.h>

#include "engine/session/prompt.h"
#include "engine/session/queue.h"
#include "engine/session/server.h"
#include "platform/base/fd.h"
#include "platform/socket.h"
#include "tests/fuzz/fuzz.h"

static void note_commands(void *context) {
	*(bool *)context = true;
}

static void show_prompt(UNUSED void *context, const struct session_prompt *prompt) {
	auto_arena struct arena arena = {0};
	struct prompt_text text = prompt_text(&arena, &prompt->question);

	require(text.options.count >= 2 && strchr(text.question, '\033') == NULL);
	vec_each (line, &text.lines)
		require(strchr(*line, '\033') == NULL);
	vec_each (option, &text.options)
		require(strchr(option->label, '\033') == NULL);
}

static void take_event(UNUSED void *context, const struct event *event) {
	auto_arena struct arena arena = {0};

	require(strchr(event_line(&arena, event), '\033') == NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	struct settings settings = {.options = &(struct settings_options){0},
				    .places.project_id = arena_printf(&arena, "fuzz-%d", getpid())};
	bool heard = false;
	struct session_hooks hooks = {.context = &heard,
				      .commands_changed = note_commands,
				      .prompt_opened = show_prompt,
				      .prompt_closed = show_prompt,
				      .event = take_event};
	uv_loop_t *loop = uv_default_loop();
	struct error err;
	struct session *session = session_open(loop, &settings, &hooks, &err);

	require(session != NULL);
	auto_close int fd = local_socket_connect(session->name);
	require(fd >= 0);
	for (size_t at = 0, piece; at < size; at += piece) {
		piece = size - at < 256 ? size - at : 256;
		send(fd, data + at, piece, MSG_NOSIGNAL);
		uv_run(loop, UV_RUN_NOWAIT);
		uv_run(loop, UV_RUN_NOWAIT);
		if (session->last_prompt_id % 2 == 1)
			session_answer(session, session->last_prompt_id,
				       size % (ANSWER_ALWAYS_PREFIX + 1));
	}
	fd_close(&fd);
	while (!heard || session->command_count > 0)
		uv_run(loop, UV_RUN_ONCE);
	require(session->prompt_count == 0);
	session_close(session);
	uv_run(loop, UV_RUN_NOWAIT);
	return 0;
}
