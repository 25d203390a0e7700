/* server.h: cordon serve: a session for a program, over JSON-RPC 2.0. For tui/serve/ alone. */
#pragma once

#include "engine/session/server.h"
#include "platform/base/lines.h"
#include "tui/cli/cli.h"

enum {
	RPC_PARSE = -32700,
	RPC_REQUEST = -32600,
	RPC_METHOD = -32601,
	RPC_PARAMS = -32602,
	RPC_FAILED = -32000
};
enum { MAX_CALLS = 200, MAX_CAPTURED = 1 << 20, MAX_UNSENT = 4 << 20 };

struct server {
	uv_loop_t *loop;
	struct invocation *invocation;
	struct settings *settings;
	struct session *session;
	struct line_reader input;
	struct buffer output;
	struct watch *input_watch, *output_watch, *signal_watch;
	struct alarm *exit_timer;
	int signals;
	TAILQ_HEAD(, served_call) calls;
	size_t call_count;
	bool leaving, calls_cancelled, congested;
	bool output_closed; /* the client has closed our output */
};

/* rpc.c. Each takes the JSON that it is given. A NULL id is a notification's, and gets no reply. */
void rpc_reply(struct server *server, const cJSON *id, cJSON *result);
void rpc_fail(struct server *server, const cJSON *id, int code, const char *format, ...)
	PRINTF(4, 5);
void rpc_call(struct server *server, const char *id, const char *method, cJSON *params);
/* Returns false once nobody reads any more. */
bool rpc_flush(struct server *server);

/* calls.c */
void calls_start(struct server *server, const cJSON *id, const cJSON *params);
/* Returns whether there was such a call. */
bool calls_cancel(struct server *server, const cJSON *id);
void calls_cancel_all(struct server *server);
void calls_reap(struct server *server);
/* Stops or resumes reading what streamed commands print. */
void calls_throttle(struct server *server);
/* The id of the call that this process serves, or NULL. */
const cJSON *calls_id_of(const struct server *server, pid_t pid);
