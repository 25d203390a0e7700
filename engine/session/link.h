/* link.h: the stream between a session and one command: a message on each line. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "engine/session/protocol.h"

struct link;

/* Takes fd. receive gets NULL when the other end is gone or talks nonsense; then close the link. */
struct link *link_open(uv_loop_t *loop, int fd,
		       void (*receive)(void *context, const struct message *message),
		       void *context);
/* Sends what it can at once, and drops the rest. Sets *owner to NULL. */
void link_close(struct link **owner);
void link_send(struct link *link, const struct message *message);
/* Whether so much waits to be sent that news which can be spared should be. */
bool link_is_congested(const struct link *link);
/* Waits for input and hands it to receive, without the loop. Returns false on a timeout. */
bool link_receive_now(struct link *link, int timeout_ms);
