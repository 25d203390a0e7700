/* link.h: JSON messages, one a line, between a session and one command. */
#pragma once

#include <uv.h>

#include "engine/settings/places.h"
#include "platform/base/json.h"

enum { PROTOCOL_VERSION = 1, MAX_LINE = 4 << 20 };

/* Cuts input into lines. Zero-initialise one to start it. */
struct line_reader {
	struct buffer input;
	size_t searched; /* no line ends before here */
	size_t taken;	 /* the length of the line last given out */
	bool skipping;	 /* inside a line that is too long */
};

enum line_result { LINE_NONE, LINE_READY, LINE_TOO_LONG };

/* A line stays valid until the next call. An overlong one is reported once, and dropped. */
enum line_result line_next(struct line_reader *reader, const char **line, size_t *length);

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

/* Abstract sockets: they belong to a network namespace, so no sandbox can reach one. */
const char *session_name(struct arena *arena, const struct places *places);
int session_socket_listen(const char *name);
/* These give only a peer that runs as this user. */
int session_socket_connect(const char *name);
int session_socket_accept(int listener, pid_t *pid);
