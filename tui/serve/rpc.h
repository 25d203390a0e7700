/* rpc.h: writing JSON-RPC messages to stdout, without ever waiting for the client. */
#pragma once

#include "platform/base/json.h"
#include "platform/base/watch.h"

enum {
	RPC_PARSE = -32700,
	RPC_REQUEST = -32600,
	RPC_METHOD = -32601,
	RPC_PARAMS = -32602,
	RPC_FAILED = -32000
};

struct rpc {
	struct buffer output;
	struct watch *watch; /* on stdout; its owner calls rpc_flush() */
	bool congested;	     /* the client is far behind with reading */
	bool closed;	     /* nobody reads any more */
	void (*congestion_changed)(void *context, bool congested);
	void *context;
};

/* Each takes the JSON that it is given. A NULL id is a notification's, and gets no reply. */
void rpc_reply(struct rpc *rpc, const cJSON *id, cJSON *result);
void rpc_fail(struct rpc *rpc, const cJSON *id, int code, const char *format, ...) PRINTF(4, 5);
void rpc_call(struct rpc *rpc, const char *id, const char *method, cJSON *params);
/* Returns false once nobody reads any more. */
bool rpc_flush(struct rpc *rpc);
