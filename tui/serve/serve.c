/* serve.c: cordon serve: reading requests, and the loop. */
#include <string.h>

#include "engine/gate/gate.h"
#include "engine/session/queue.h"
#include "engine/session/server.h"
#include "platform/base/fd.h"
#include "platform/base/lines.h"
#include "platform/base/task.h"
#include "platform/base/text.h"
#include "platform/base/utf8.h"
#include "platform/base/watch.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "tui/cli/subcommands.h"
#include "tui/serve/calls.h"
#include "tui/serve/prompts.h"
#include "tui/serve/queries.h"

/* A client that closes its end right after a quick request still gets the answer. */
enum { GRACE_MS = 1000, FLUSH_MS = 3000 };

/* The id in the reply to a request whose own cannot be read. */
static const cJSON no_id = {.type = cJSON_NULL};

struct server {
	uv_loop_t *loop;

	struct settings *settings;
	struct session *session;
	struct call_pool *calls;
	struct rpc rpc;
	struct line_reader input;
	struct watch *input_watch, *signal_watch;
	struct alarm *exit_timer;
	int signals;
	bool shutting_down, calls_cancelled;
};

static void serve_cancel(struct server *server, const cJSON *id, const cJSON *params) {
	if (json_get(params, "id") == NULL) {
		rpc_fail(&server->rpc, id, RPC_PARAMS, "cancel needs the id of a run request");
		return;
	}
	cJSON *result = must(cJSON_CreateObject());
	cJSON_AddBoolToObject(result, "cancelled",
			      call_pool_cancel(server->calls, json_get(params, "id")));
	rpc_reply(&server->rpc, id, result);
}

static void take_line(struct server *server, const char *line, size_t length) {

	auto_json cJSON *message = utf8_valid(line, length) ? json_parse(line, length) : NULL;
	const cJSON *id = json_get(message, "id");
	const cJSON *params = json_get(message, "params");
	const char *method = json_text(message, "method");
	bool id_is_valid =
		id == NULL || cJSON_IsString(id) || cJSON_IsNumber(id) || cJSON_IsNull(id);

	if (message == NULL && strspn(line, " \t\r") >= length)
		return;
	if (message == NULL)
		rpc_fail(&server->rpc, &no_id, RPC_PARSE,
			 "the line is not JSON in UTF-8, or a string in it holds a NUL");
	else if (method == NULL &&
		 (json_get(message, "result") != NULL || json_get(message, "error") != NULL))
		prompts_take_answer(server->session, server->settings, message);
	else if (method == NULL || !id_is_valid ||
		 !text_equal(json_text(message, "jsonrpc"), "2.0"))
		rpc_fail(&server->rpc, id != NULL && id_is_valid ? id : &no_id, RPC_REQUEST,
			 "a request is one object with \"jsonrpc\": \"2.0\" and a method");
	else if (text_equal(method, "run"))
		calls_start(&server->rpc, server->calls, server->settings, id, params);
	else if (text_equal(method, "cancel"))
		serve_cancel(server, id, params);
	else if (text_equal(method, "check"))
		query_check(&server->rpc, server->session, server->settings, id, params);
	else if (text_equal(method, "config"))
		query_config(&server->rpc, server->session, server->settings, id);
	else
		rpc_fail(&server->rpc, id, RPC_METHOD,
			 "there is no method \"%.100s\"; there are run, cancel, check and config",
			 method);
}

/* Rings twice: to cancel the calls, and then to give up on output that nobody reads. */
static void on_exit_timer(void *context) {
	struct server *server = context;

	call_pool_cancel_all(server->calls);
	server->rpc.closed |= server->calls_cancelled;
	server->calls_cancelled = true;
	alarm_set(server->exit_timer, FLUSH_MS);
}

static void begin_shutdown(struct server *server, uint64_t grace_ms) {
	server->shutting_down = true;
	watch_close(&server->input_watch);
	while (!TAILQ_EMPTY(&server->session->prompts))
		session_answer(server->session, TAILQ_FIRST(&server->session->prompts)->id,
			       ANSWER_NO);
	if (!server->calls_cancelled)
		alarm_set(server->exit_timer, grace_ms);
}

static void on_input(void *context, UNUSED int events) {

	struct server *server = context;
	ssize_t got = fd_read_some(STDIN_FILENO, &server->input.input, 65536);
	bool ended = got == 0 || (got < 0 && errno != EAGAIN);
	const char *line;
	size_t length;

	if (ended)
		buffer_add_byte(&server->input.input, '\n');
	for (enum line_result result;
	     (result = line_next(&server->input, &line, &length)) != LINE_NONE;) {
		if (result == LINE_READY)
			take_line(server, line, length);
		else
			rpc_fail(&server->rpc, &no_id, RPC_REQUEST,
				 "the line is over 4 MiB, and is skipped");
	}
	if (ended)
		begin_shutdown(server, GRACE_MS);
}

static void on_writable(void *context, UNUSED int events) {
	struct server *server = context;

	if (!rpc_flush(&server->rpc)) {
		watch_close(&server->rpc.watch);
		begin_shutdown(server, 0);
	}
}

static void on_signal(void *context, UNUSED int events) {
	struct server *server = context;

	for (int number; (number = signals_next(server->signals, NULL)) != 0;)
		if (number != SIGCHLD)
			begin_shutdown(server, 0);
	call_pool_reap(server->calls);
}

static void on_prompt(void *context, const struct session_prompt *prompt) {
	struct server *server = context;

	if (server->shutting_down)
		session_answer(server->session, prompt->id, ANSWER_NO);
	else
		prompts_send(&server->rpc, prompt, call_pool_id_of(server->calls, prompt->pid));
}

static void on_prompt_closed(void *context, const struct session_prompt *prompt) {
	struct server *server = context;

	if (prompt->answer == ANSWER_NONE)
		prompts_withdraw(&server->rpc, prompt);
}

/* A client that does not read gets no more requests read from it, and its streams are held up. */
static void on_congestion(void *context, bool congested) {
	struct server *server = context;

	watch_set(server->input_watch, congested ? 0 : UV_READABLE);
	call_pool_throttle(server->calls, congested);
}

static void event_loop(struct server *server) {
	struct call_hooks hooks = calls_hooks(&server->rpc);

	server->rpc = (struct rpc){.congestion_changed = on_congestion, .context = server};
	server->calls = call_pool_create(server->loop, server->session->name, &hooks);
	signal(SIGPIPE, SIG_IGN);
	server->signals = signals_open((int[]){SIGCHLD, SIGTERM, SIGINT, SIGHUP, 0});
	server->signal_watch = watch_open(server->loop, server->signals, on_signal, server);
	server->input_watch = watch_open(server->loop, STDIN_FILENO, on_input, server);
	server->rpc.watch = watch_open(server->loop, STDOUT_FILENO, on_writable, server);
	server->exit_timer = alarm_open(server->loop, on_exit_timer, server);
	watch_set(server->rpc.watch, 0);

	while (!server->shutting_down || call_pool_count(server->calls) > 0 ||
	       (tasks_pending() > 0 && !server->rpc.closed) ||
	       (server->rpc.output.length > 0 && !server->rpc.closed))
		loop_step(server->loop);

	session_close(server->session);
	call_pool_destroy(server->calls);
	watch_close(&server->signal_watch);
	watch_close(&server->rpc.watch);
	alarm_close(&server->exit_timer);
	uv_run(server->loop, UV_RUN_NOWAIT);
	fd_set_blocking(STDIN_FILENO, true);
	fd_set_blocking(STDOUT_FILENO, true);
	if (tasks_pending() > 0) /* a walk is going on, which exit() would wait for */
		process_exit_like(0);
}

/* Better now than at each call, when nobody may be watching. */
static bool has_required_sandbox(const struct settings *settings, struct error *err) {
	auto_arena struct arena arena = {0};
	const char *unavailable =
		gate_requires_sandbox(settings) ? gate_probe(&arena, settings) : NULL;

	return unavailable == NULL ||
	       error_set(err, 0, "a sandbox is required, but none can be built: %s", unavailable);
}

static int serve_main(struct command_line *command_line) {
	struct server server = {.loop = uv_default_loop()};
	struct session_hooks hooks = {&server, .prompt_opened = on_prompt,
				      .prompt_closed = on_prompt_closed};
	struct error err;

	if (command_line->operands.count > 0)
		return usage_error(command_line,
				   "serve takes no arguments; requests come on its input");
	server.settings = settings_load(&command_line->settings, NULL, &err);
	if (server.settings != NULL && settings_usable(server.settings, &err) &&
	    has_required_sandbox(server.settings, &err))
		server.session = session_open(server.loop, server.settings, &hooks, &err);
	if (server.session == NULL) {
		say_error(&err);
	} else {
		if (!settings_sandbox_enabled(server.settings))
			say("the sandbox is off for an agent's calls, so what is approved runs "
			    "unconfined; to turn it on: cordon config set sandbox.enabled true");
		event_loop(&server);
	}
	settings_free(server.settings);
	buffer_free(&server.input.input);
	buffer_free(&server.rpc.output);
	return server.session != NULL ? 0 : EXIT_FAILURE;
}

const struct subcommand serve_command = {
	"serve",
	"be a session for a program, over JSON-RPC on stdin and stdout",
	"cordon serve [OPTION...]",
	FOR_ALL,
	EXIT_USAGE,
	serve_main};
