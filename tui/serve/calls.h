/* calls.h: the "run" method: its parameters, its output and its result as JSON-RPC. */
#pragma once

#include "engine/agents/call_pool.h"
#include "tui/serve/rpc.h"

/* Hooks that send a pool's output and results to the client. */
struct call_hooks calls_hooks(struct rpc *rpc);
void calls_start(struct rpc *rpc, struct call_pool *pool, const struct settings *settings,
		 const cJSON *id, const cJSON *params);
