/* rpc.c: writing JSON-RPC messages, without ever waiting for the client to read them. */
#include <unistd.h>

#include "platform/base/watch.h"
#include "tui/serve/server.h"

bool rpc_flush(struct server *server) {
	struct buffer *output = &server->output;
	ssize_t written =
		output->length > 0 ? write(STDOUT_FILENO, output->data, output->length) : 0;
	bool gone = written < 0 && errno != EAGAIN;

	buffer_consume(output, gone ? output->length : written > 0 ? (size_t)written : 0);
	watch_set(server->output_watch, output->length > 0 || gone ? UV_WRITABLE : 0);
	server->output_closed |= gone;
	/* A client that does not read gets no more read from it, and its streams are held up. */
	if (server->congested != (output->length > MAX_UNSENT)) {
		server->congested = !server->congested;
		watch_set(server->input_watch, server->congested ? 0 : UV_READABLE);
		calls_throttle(server);
	}
	return !server->output_closed;
}

static cJSON *envelope(void) {
	cJSON *message = must(cJSON_CreateObject());

	json_put_text(message, "jsonrpc", "2.0");
	return message;
}

static void send_message(struct server *server, cJSON *message) {
	json_add_line(&server->output, message);
	cJSON_Delete(message);
	rpc_flush(server);
}

static void respond(struct server *server, const cJSON *id, const char *member, cJSON *value) {
	if (id == NULL) {
		cJSON_Delete(value);
		return;
	}
	cJSON *message = envelope();
	cJSON_AddItemToObject(message, "id", cJSON_Duplicate(id, false));
	cJSON_AddItemToObject(message, member, value);
	send_message(server, message);
}

void rpc_reply(struct server *server, const cJSON *id, cJSON *result) {
	respond(server, id, "result", result);
}

void rpc_fail(struct server *server, const cJSON *id, int code, const char *format, ...) {
	auto_arena struct arena arena = {0};
	cJSON *error = must(cJSON_CreateObject());
	va_list args;

	cJSON_AddNumberToObject(error, "code", code);
	va_start(args, format);
	json_put_text(error, "message", arena_vprintf(&arena, format, args));
	va_end(args);
	respond(server, id, "error", error);
}

void rpc_call(struct server *server, const char *id, const char *method, cJSON *params) {
	cJSON *message = envelope();

	if (id != NULL)
		json_put_text(message, "id", id);
	json_put_text(message, "method", method);
	cJSON_AddItemToObject(message, "params", params);
	send_message(server, message);
}
