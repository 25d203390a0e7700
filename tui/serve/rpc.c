/* rpc.c: writing JSON-RPC messages, without ever waiting for the client to read them. */
#include "tui/serve/rpc.h"

#include <unistd.h>

#include "platform/base/watch.h"
#include "platform/process.h"

enum { MAX_UNSENT = 4 << 20, MAX_IDLE_BUFFER = 1 << 20 };

bool rpc_flush(struct rpc *rpc) {
	struct buffer *output = &rpc->output;
	ssize_t written =
		output->length > 0 ? write(STDOUT_FILENO, output->data, output->length) : 0;
	bool gone = written < 0 && errno != EAGAIN;

	buffer_consume(output, gone ? output->length : written > 0 ? (size_t)written : 0);
	watch_set(rpc->watch, output->length > 0 || gone ? UV_WRITABLE : 0);
	rpc->closed |= gone;
	if (output->length == 0 && output->capacity > MAX_IDLE_BUFFER) {
		buffer_free(output);
		process_release_memory();
	}

	if (rpc->congested != (output->length > MAX_UNSENT)) {
		rpc->congested = !rpc->congested;
		rpc->congestion_changed(rpc->context, rpc->congested);
	}
	return !rpc->closed;
}

static cJSON *envelope(void) {
	cJSON *message = must(cJSON_CreateObject());

	json_put_text(message, "jsonrpc", "2.0");
	return message;
}

static void send_message(struct rpc *rpc, cJSON *message) {
	json_add_line(&rpc->output, message);
	cJSON_Delete(message);
	rpc_flush(rpc);
}

static void respond(struct rpc *rpc, const cJSON *id, const char *member, cJSON *value) {
	if (id == NULL) {
		cJSON_Delete(value);
		return;
	}
	cJSON *message = envelope();
	cJSON_AddItemToObject(message, "id", cJSON_Duplicate(id, false));
	cJSON_AddItemToObject(message, member, value);
	send_message(rpc, message);
}

void rpc_reply(struct rpc *rpc, const cJSON *id, cJSON *result) {
	respond(rpc, id, "result", result);
}

void rpc_fail(struct rpc *rpc, const cJSON *id, int code, const char *format, ...) {
	auto_arena struct arena arena = {0};
	cJSON *error = must(cJSON_CreateObject());
	va_list args;

	cJSON_AddNumberToObject(error, "code", code);
	va_start(args, format);
	json_put_text(error, "message", arena_vprintf(&arena, format, args));
	va_end(args);
	respond(rpc, id, "error", error);
}

void rpc_call(struct rpc *rpc, const char *id, const char *method, cJSON *params) {
	cJSON *message = envelope();

	if (id != NULL)
		json_put_text(message, "id", id);
	json_put_text(message, "method", method);
	cJSON_AddItemToObject(message, "params", params);
	send_message(rpc, message);
}
