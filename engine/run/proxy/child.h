/* child.h: the worker's process, as its parent sees it. Once it serves, the parent never waits. */
#pragma once

#include <uv.h>

#include "platform/base/error.h"
#include "proxy/protocol.h"

struct child_hooks {
	void *context;
	/* Returns NULL, or what is wrong with the message. */
	const char *(*request)(void *context, const void *message, size_t size);
	/* It is reaped. failure is NULL if it exited with 0; else it continues "the proxy ". */
	void (*ended)(void *context, const char *failure);
};

struct child;

/* Returns once the worker has confined itself, or died. */
struct child *child_start(uv_loop_t *loop, const struct proxy_setup *setup,
			  char *const *environment, const struct child_hooks *hooks,
			  struct error *err);
/* On its channel, and to where it waits. Each takes fd, which may be -1. */
void child_send(struct child *child, const struct reply *reply, int fd);
void child_answer(struct child *child, const struct reply *reply, int fd);
/* Kills it. The hook hears of that from the loop, with this failure. */
void child_abort(struct child *child, const char *failure);
/* Kills it if it still runs, without calling a hook. */
void child_free(struct child *child);
