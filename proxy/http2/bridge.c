/* bridge.c: HTTP/2 streams, one after another, as HTTP/1.1 on a struct stream in memory. */
#include "proxy/http2/bridge.h"

#include "platform/base/text.h"
#include "proxy/http2/fields.h"
#include "proxy/http2/outgoing.h"
#include "proxy/stream.h"

/* A window bounds what waits here, but also a stream's speed over a long distance. So it grows. */
enum { MAX_WINDOW = 4 << 20, MAX_GROWTH = 32 << 20 };

enum { KEPT_CAPACITY = 16384 };

static size_t growth, busy; /* of all bridges */

struct connection *bridge_connection(const struct bridge *bridge) {
	return bridge->stream->owner;
}

struct bridge *bridge_opposite(const struct bridge *bridge) {
	const struct connection *connection = bridge_connection(bridge);
	const struct stream *other =
		bridge->session->to_client ? connection->server : connection->client;

	return other != NULL ? other->far : NULL;
}

void bridge_note_request(struct bridge *bridge, const struct http_head *request) {
	bridge->is_head = text_equal(request->method, "HEAD");
	bridge->is_safe = bridge->is_head || text_equal(request->method, "GET");
	bridge->is_http10 = request->minor_version == 0;
	bridge->interim_count = 0;
}

void bridge_take_stream(struct bridge *bridge, int32_t id) {
	buffer_free(&bridge->in.trailers);
	bridge->in = (struct incoming){.window = HTTP2_FIRST_WINDOW};
	bridge->id = id;
	bridge->session->used = true;
	busy += bridge->session->to_client;
	nghttp2_session_set_stream_user_data(bridge->session->frames, id, bridge);
}

static void leave_stream(struct bridge *bridge) {
	if (bridge->id == 0)
		return;
	nghttp2_session_set_stream_user_data(bridge->session->frames, bridge->id, NULL);
	bridge->id = 0;
	busy -= bridge->session->to_client;
	growth -= bridge->in.window - HTTP2_FIRST_WINDOW;
	buffer_free(&bridge->out.body.trailers);
	bridge->out = (struct outgoing){0};
}

static void reset_stream(const struct bridge *bridge, uint32_t code) {
	nghttp2_submit_rst_stream(bridge->session->frames, 0, bridge->id, code);
	connection_run_soon(bridge->session->connection);
}

/* A message that states its length would look whole before its stream has said so. */
static void hold_last_byte(struct bridge *bridge) {
	struct buffer *text = &bridge->stream->in;

	bridge->in.holds_byte = true;
	bridge->in.last_byte = text->data[text->length - 1];
	buffer_truncate(text, text->length - 1);
}

static void choose_framing(struct bridge *bridge, struct arena *arena, struct http_head *head,
			   bool last) {
	struct incoming *in = &bridge->in;
	const char *length = http_get(head, "Content-Length");
	bool request = head->method != NULL;

	if (!request && (bridge->is_head || head->status == 204 || head->status == 304)) {
		in->framing = BODY_NONE;
	} else if (length != NULL) { /* nghttp2 holds the peer to it */
		in->framing = BODY_LENGTH;
		text_number(length, INT64_MAX, &in->left);
	} else if (request && last) {
		in->framing = BODY_NONE;
		if (text_among(head->method, "POST PUT PATCH"))
			http_add(arena, head, "Content-Length", "0");
	} else if (bridge->is_http10) {
		in->framing = BODY_UNTIL_CLOSE;
	} else {
		in->framing = BODY_CHUNKED;
		http_add(arena, head, "Transfer-Encoding", "chunked");
	}
}

static void take_head(struct bridge *bridge, struct arena *arena, struct http_head *head,
		      bool last) {
	struct incoming *in = &bridge->in;

	http2_block_to_head(arena, head);
	if (head->method != NULL)
		bridge_note_request(bridge, head);
	in->begun = head->method != NULL || head->status >= 200;
	if (in->begun)
		choose_framing(bridge, arena, head, last);
	else if (++bridge->interim_count > MAX_INTERIM)
		return;
	http_write_head(&bridge->stream->in, head);
	if (in->begun && in->framing <= BODY_LENGTH && in->left == 0)
		hold_last_byte(bridge);
}

void bridge_take_block(struct bridge *bridge, struct arena *arena, struct http_head *block,
		       bool last) {
	if (!bridge->in.begun)
		take_head(bridge, arena, block, last);
	else
		http_write_fields(&bridge->in.trailers, block);
	if (last)
		bridge_take_end(bridge);
	connection_run_soon(bridge_connection(bridge));
}

void bridge_refuse_block(struct bridge *bridge) {
	auto_arena struct arena arena = {0};
	http2_fields fields = http2_fields_of(&arena, &(struct http_head){.status = 431});

	if (!bridge->session->to_client || bridge->in.begun) {
		reset_stream(bridge, NGHTTP2_INTERNAL_ERROR);
		return;
	}
	nghttp2_submit_response(bridge->session->frames, bridge->id, fields.items, fields.count,
				NULL);
	leave_stream(bridge);
}

void bridge_take_data(struct bridge *bridge, const char *bytes, size_t size) {
	struct incoming *in = &bridge->in;
	struct buffer *text = &bridge->stream->in;

	if (size == 0)
		return;
	if (in->framing == BODY_CHUNKED)
		buffer_printf(text, "%zx\r\n", size);
	buffer_add(text, bytes, size);
	if (in->framing == BODY_CHUNKED)
		buffer_add_text(text, "\r\n");
	if (in->framing == BODY_LENGTH && (in->left -= size) == 0)
		hold_last_byte(bridge);
	in->unacknowledged += size;
	connection_run_soon(bridge_connection(bridge));
}

void bridge_take_end(struct bridge *bridge) {
	struct incoming *in = &bridge->in;
	struct stream *stream = bridge->stream;

	in->ended = true;
	if (in->holds_byte)
		buffer_add_byte(&stream->in, in->last_byte);
	if (in->framing == BODY_CHUNKED) {
		buffer_add_text(&stream->in, "0\r\n");
		buffer_add(&stream->in, in->trailers.data, in->trailers.length);
		buffer_add_text(&stream->in, "\r\n");
		buffer_free(&in->trailers);
	}
	stream->ended |= in->framing == BODY_UNTIL_CLOSE;
	connection_run_soon(bridge_connection(bridge));
}

/* Lets the peer send as much again as has been passed on. */
static void open_window(struct bridge *bridge) {
	nghttp2_session *frames = bridge->session->frames;
	struct incoming *in = &bridge->in;
	size_t waiting = bridge->stream->in.length;

	if (in->ended || in->unacknowledged <= waiting)
		return;
	nghttp2_session_consume_stream(frames, bridge->id, in->unacknowledged - waiting);
	in->since_growth += in->unacknowledged - waiting;
	in->unacknowledged = waiting;
	if (waiting > 0 || in->since_growth < 2 * in->window || in->window == MAX_WINDOW ||
	    growth + in->window > MAX_GROWTH)
		return;
	growth += in->window;
	in->window *= 2;
	in->since_growth = 0;
	nghttp2_session_set_local_window_size(frames, 0, bridge->id, (int32_t)in->window);
}

/* Its connection has closed. */
static void cut_stream(const struct bridge *bridge) {
	/* With no response begun, a client may ask again if that is harmless. */
	bool may_repeat = bridge->is_safe && !bridge->out.begun;

	if (!bridge->session->to_client)
		reset_stream(bridge, NGHTTP2_CANCEL);
	else if (!bridge->out.ended)
		reset_stream(bridge, may_repeat ? NGHTTP2_REFUSED_STREAM : NGHTTP2_INTERNAL_ERROR);
	/* Only now, after lingering: curl drops a whole response if this comes along with it. */
	else if (nghttp2_session_get_stream_local_close(bridge->session->frames, bridge->id) == 1)
		reset_stream(bridge, NGHTTP2_NO_ERROR);
}

static void release(struct bridge *bridge) {
	if (bridge->id != 0)
		cut_stream(bridge);
	leave_stream(bridge);
	connection_run_soon(bridge->session->connection);
	TAILQ_REMOVE(&bridge->session->bridges, bridge, link);
	bridge->stream->far = NULL;
	buffer_free(&bridge->in.trailers);
	buffer_free(&bridge->out.body.trailers);
	free(bridge);
}

void bridge_abandon(struct bridge *bridge) {
	struct connection *connection = bridge_connection(bridge);
	struct stream *stream = bridge->stream;

	if (bridge->session->to_client) {
		connection_close(connection, bridge->id != 0 && !bridge->out.ended);
		return;
	}
	stream->ended = stream->shut = true;
	stream->failure = bridge->in.ended ? 0 : ECONNRESET;
	release(bridge);
	connection_run_soon(connection);
}

void bridge_take_close(struct bridge *bridge, uint32_t code) {
	struct stream *stream = bridge->stream;
	struct bridge *client = bridge->session->to_client ? NULL : bridge_opposite(bridge);
	bool whole = bridge->in.ended && bridge->out.ended && code == NGHTTP2_NO_ERROR;
	bool reusable = whole && (!bridge->session->to_client || bridge->out.keep_alive);

	/* The code tells a client whether it may ask again, and gRPC makes a status of it. */
	if (client != NULL && client->id != 0 && !bridge->in.ended && code != NGHTTP2_NO_ERROR)
		reset_stream(client, code);
	leave_stream(bridge);
	if (!reusable)
		bridge_abandon(bridge);
	else if (stream->out.length > 0) /* the next request has been waiting */
		connection_run_soon(bridge_connection(bridge));
}

static void on_change(void *far, bool closed) {
	struct bridge *bridge = far;
	struct stream *stream = bridge->stream;
	struct http2_session *session = bridge->session;

	if (closed) {
		release(bridge);
		return;
	}
	if (!outgoing_send(bridge)) {
		bridge_abandon(bridge);
		return;
	}
	if (bridge->id != 0)
		open_window(bridge);

	if (bridge_connection(bridge)->exchange == NULL &&
	    stream->in.capacity + stream->out.capacity > KEPT_CAPACITY)
		stream_trim(stream);
	if (nghttp2_session_want_write(session->frames))
		connection_run_soon(session->connection);
}

struct bridge *bridge_open(struct http2_session *session, struct stream *stream) {
	struct bridge *bridge = xcalloc(1, sizeof(*bridge));

	*bridge = (struct bridge){.session = session, .stream = stream};
	TAILQ_INSERT_TAIL(&session->bridges, bridge, link);
	stream->on_change = on_change;
	stream->far = bridge;
	return bridge;
}

bool bridge_is_idle(const struct bridge *bridge) {
	return bridge->id == 0 && !bridge->stream->shut && bridge->stream->out.length == 0;
}

size_t bridges_busy(void) {
	return busy;
}
