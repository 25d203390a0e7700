/* call_pool.h: the calls that a session runs for an agent, each a "cordon gate" process. */
#pragma once

#include <uv.h>

#include "engine/settings/settings.h"

enum { MAX_CALLS = 200 };
enum { MAX_CALL_COMMAND = 128 * 1024 - 1 }; /* what the kernel allows one argument */

struct call_request {
	const cJSON *id; /* the agent's name for it, or NULL */
	const char *command;
	const char *directory; /* or NULL */
	strings hosts;
	uint64_t timeout_ms;
	bool retry, trace;
	bool streams; /* hand output on as it comes, instead of with the result */
};

struct call_result {
	int exit_code;
	const char *verdict;
	const struct buffer *out, *err;
	strings violations;
	bool sandboxed, truncated, cancelled;
};

struct call_hooks {
	void *context;
	/* stream is "stdout" or "stderr". A piece never ends inside a UTF-8 character. */
	void (*output)(void *context, const cJSON *id, const char *stream, const char *bytes,
		       size_t size);
	void (*ended)(void *context, const cJSON *id, const struct call_result *result);
};

struct call_pool;

/* The calls join the session of that name, which it borrows. */
struct call_pool *call_pool_create(uv_loop_t *loop, const char *session,
				   const struct call_hooks *hooks);
/* Once no call is left. */
void call_pool_destroy(struct call_pool *pool);

bool call_pool_start(struct call_pool *pool, const struct settings *settings,
		     const struct call_request *request, struct error *err);
/* Returns whether there was such a call. */
bool call_pool_cancel(struct call_pool *pool, const cJSON *id);
void call_pool_cancel_all(struct call_pool *pool);
/* Call on SIGCHLD. */
void call_pool_reap(struct call_pool *pool);
/* Stops or resumes reading what streamed calls print. */
void call_pool_throttle(struct call_pool *pool, bool throttled);

size_t call_pool_count(const struct call_pool *pool);
bool call_pool_has(const struct call_pool *pool, const cJSON *id);
/* The id of the call that this process serves, or NULL. */
const cJSON *call_pool_id_of(const struct call_pool *pool, pid_t pid);
