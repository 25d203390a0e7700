/* proxy.h: a command's one way out. It moves bytes, and asks its parent for every decision. */
#pragma once

#include <uv.h>

#include "proxy/protocol.h"

struct proxy_parent {
	void (*tell)(const struct request *request);
	/* Waits for the answer. *fd is the descriptor that came with it, or -1. */
	struct reply (*call)(const struct request *request, int *fd);
};

struct proxy;

/* Borrows setup and parent. */
struct proxy *proxy_create(uv_loop_t *loop, const struct proxy_setup *setup,
			   const struct proxy_parent *parent);
/* Takes fd, which came with the reply, or is -1. */
void proxy_take_reply(struct proxy *proxy, const struct reply *reply, int fd);
void proxy_report_progress(struct proxy *proxy);
/* Whether bytes that the command sent are still on their way out. *sent changes as they move. */
bool proxy_is_sending(const struct proxy *proxy, uint64_t *sent);
/* Closes everything. The memory goes once the loop has run again. */
void proxy_destroy(struct proxy *proxy);
