/* session.h: HTTP/2 on one socket, to a client or to a server. nghttp2 does the framing. */
#pragma once

#include <nghttp2/nghttp2.h>
#include <sys/queue.h>

#include "proxy/connection.h"
#include "proxy/http/head.h"

enum {
	HTTP2_MAX_STREAMS = 256,	 /* at once, for one client */
	HTTP2_FIRST_WINDOW = 128 * 1024, /* of a stream */
};

struct http2_session {
	nghttp2_session *frames;
	struct connection *connection; /* owns the socket, and runs the session as its phase */
	struct stream *socket;
	bool to_client;
	TAILQ_HEAD(, bridge) bridges;
	/* A client's session, and the one to a server that its streams share. Or NULL. */
	struct http2_session *partner;
	bool used;    /* a stream has begun since its owner last looked */
	bool leaving; /* the peer has sent GOAWAY */
	bool broken;

	/* Gives a new stream of a client's its bridge, or NULL to refuse it. */
	struct bridge *(*accept)(struct http2_session *session);
	unsigned resets;
	uint64_t resets_counted_at;

	/* The header block that is arriving. */
	struct arena arena;
	struct http_head block;
	size_t block_size;
};

/* Speaks on the connection's client if there is accept, and else on its server. */
struct http2_session *http2_session_open(struct connection *connection,
					 struct bridge *(*accept)(struct http2_session *));
/* Reads and writes what it can. Returns whether anything changed. */
bool http2_session_step(struct http2_session *session);
/* Whether no frame will pass any more. */
bool http2_session_is_over(const struct http2_session *session);
/* Says goodbye to the peer, as far as its socket takes that now. */
void http2_session_end(struct http2_session *session);
/* Fails the streams that are left, and sets *link to NULL. */
void http2_session_free(struct http2_session **link);
