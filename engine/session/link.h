/* link.h: JSON messages, one a line, between a session and one command. */
#pragma once

#include <uv.h>

#include "engine/settings/places.h"
#include "platform/base/json.h"

enum { PROTOCOL_VERSION = 1 };

struct link;

/* Takes fd. receive gets NULL when the other end is gone or talks nonsense; then close the link. */
struct link *link_open(uv_loop_t *loop, int fd,
		       void (*receive)(void *context, const cJSON *message), void *context);
/* Sends what it can at once, and drops the rest. Sets *owner to NULL. */
void link_close(struct link **owner);
void link_send(struct link *link, const cJSON *message);
/* Whether so much waits to be sent that news which can be spared should be. */
bool link_is_congested(const struct link *link);
/* Waits for input and hands it to receive, without the loop. Returns false on a timeout. */
bool link_receive_now(struct link *link, int timeout_ms);

cJSON *message_create(const char *type);

const char *session_name(struct arena *arena, const struct places *places);
