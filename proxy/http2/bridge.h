/*
 * bridge.h: HTTP/2 streams, one after another, as HTTP/1.1 on a struct stream in memory.
 *
 * So the rest of the proxy knows one version of HTTP, and no request can take another way round
 * its checks. Towards a client, requests come in and responses go out; towards a server it is the
 * other way round.
 */
#pragma once

#include <sys/queue.h>

#include "proxy/http/body.h"
#include "proxy/http2/session.h"

enum { MAX_INTERIM = 8 }; /* no window holds 1xx responses back, so further ones are dropped */

struct bridge {
	struct http2_session *session;
	TAILQ_ENTRY(bridge) link;
	struct stream *stream;
	int32_t id; /* of the HTTP/2 stream; 0 between two */

	/* Of the request. */
	bool is_head, is_safe, is_http10;
	unsigned interim_count;

	/* From frames to stream->in. */
	struct incoming {
		bool begun, ended;
		enum http_framing framing;
		uint64_t left; /* of a stated length */
		bool holds_byte;
		char last_byte;
		size_t window, unacknowledged, since_growth;
		struct buffer trailers; /* for which a stated length leaves no place */
	} in;

	/* From stream->out to frames. */
	struct outgoing {
		bool begun, ended, deferred, keep_alive;
		struct http_body body;
		size_t content; /* how much stands at the front of stream->out */
	} out;
};

/* Becomes the far end of a stream in memory, and goes when that is closed. */
struct bridge *bridge_open(struct http2_session *session, struct stream *stream);
struct connection *bridge_connection(const struct bridge *bridge);
/* The one on the other side of the same exchange, if that side speaks HTTP/2 too. */
struct bridge *bridge_opposite(const struct bridge *bridge);
void bridge_note_request(struct bridge *bridge, const struct http_head *request);
/* Whether it could carry another request. */
bool bridge_is_idle(const struct bridge *bridge);
/* Its session has no more use for it, so its stream ends. Frees it. */
void bridge_abandon(struct bridge *bridge);
/* How many streams of clients are open, in all sessions. */
size_t bridges_busy(void);

/* What the session has received. */
void bridge_take_stream(struct bridge *bridge, int32_t id);
void bridge_take_block(struct bridge *bridge, struct arena *arena, struct http_head *block,
		       bool last);
void bridge_refuse_block(struct bridge *bridge); /* one that is too large */
void bridge_take_data(struct bridge *bridge, const char *bytes, size_t size);
void bridge_take_end(struct bridge *bridge);
void bridge_take_close(struct bridge *bridge, uint32_t code);
