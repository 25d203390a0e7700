/* session.c: HTTP/2 on one socket, and the limits on what its peer may do. */
#include "proxy/http2/session.h"

#include "proxy/http2/bridge.h"
#include "proxy/stream.h"

enum { MAX_RESETS = 1000, RESET_FORGIVEN_MS = 30 };
enum { MAX_QUEUED_FRAMES = 4096 }; /* for a peer that sends, and does not read the answers */

static struct bridge *bridge_of(nghttp2_session *frames, int32_t id) {
	return nghttp2_session_get_stream_user_data(frames, id);
}

static void report(const struct http2_session *session, const char *what, const char *why) {
	auto_arena struct arena arena = {0};

	connection_report_fault(session->connection,
				session->to_client ? FAULT_REQUEST : FAULT_OTHER,
				arena_printf(&arena, "the %s's HTTP/2 %s: %s",
					     session->to_client ? "client" : "server", what, why));
}

static int on_block_begin(nghttp2_session *frames, const nghttp2_frame *frame, void *context) {
	struct http2_session *session = context;
	int32_t id = frame->hd.stream_id;

	arena_free(&session->arena);
	session->block = (struct http_head){0};
	session->block_size = 0;
	if (!session->to_client || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
		return 0;

	struct bridge *bridge = session->accept(session);
	if (bridge != NULL)
		bridge_take_stream(bridge, id);
	else
		nghttp2_submit_rst_stream(frames, 0, id, NGHTTP2_REFUSED_STREAM);
	return 0;
}

/* nghttp2 has refused every field that RFC 9113 calls malformed, and so any with a line break. */
static int on_field(UNUSED nghttp2_session *frames, UNUSED const nghttp2_frame *frame,
		    const uint8_t *name, size_t name_size, const uint8_t *value, size_t value_size,
		    UNUSED uint8_t flags, void *context) {
	struct http2_session *session = context;
	struct arena *arena = &session->arena;

	session->block_size += name_size + value_size + 32; /* as the RFC counts */
	if (session->block_size <= HTTP_MAX_HEAD)
		http_add(arena, &session->block,
			 arena_strndup(arena, (const char *)name, name_size),
			 arena_strndup(arena, (const char *)value, value_size));
	return 0;
}

static int on_data(nghttp2_session *frames, UNUSED uint8_t flags, int32_t id, const uint8_t *bytes,
		   size_t size, UNUSED void *context) {
	struct bridge *bridge = bridge_of(frames, id);

	/* Only streams have a window that fills, so one that stalls holds up no other. */
	nghttp2_session_consume_connection(frames, size);
	if (bridge != NULL)
		bridge_take_data(bridge, (const char *)bytes, size);
	else
		nghttp2_session_consume_stream(frames, id, size);
	return 0;
}

static int on_frame(nghttp2_session *frames, const nghttp2_frame *frame, void *context) {
	struct http2_session *session = context;
	uint8_t type = frame->hd.type;
	bool last = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
	struct bridge *bridge = bridge_of(frames, frame->hd.stream_id);

	session->leaving |= type == NGHTTP2_GOAWAY;
	if (bridge == NULL)
		return 0;
	if (type == NGHTTP2_HEADERS && session->block_size > HTTP_MAX_HEAD) {
		report(session, "stream was ended", "its headers are over 64 KiB");
		bridge_refuse_block(bridge);
	} else if (type == NGHTTP2_HEADERS) {
		bridge_take_block(bridge, &session->arena, &session->block, last);
	} else if (type == NGHTTP2_DATA && last) {
		bridge_take_end(bridge);
	}
	return 0;
}

static int on_invalid_frame(UNUSED nghttp2_session *frames, UNUSED const nghttp2_frame *frame,
			    int error, void *context) {
	if (error == NGHTTP2_ERR_HTTP_HEADER || error == NGHTTP2_ERR_HTTP_MESSAGING)
		report(context, "stream was ended", "its headers are malformed");
	return 0;
}

static int on_frame_sent(UNUSED nghttp2_session *frames, const nghttp2_frame *frame,
			 void *context) {
	if (frame->hd.type == NGHTTP2_GOAWAY && frame->goaway.error_code != NGHTTP2_NO_ERROR)
		report(context, "connection was ended",
		       frame->goaway.error_code == NGHTTP2_ENHANCE_YOUR_CALM
			       ? "over 1,000 of its streams were reset in a short time"
			       : nghttp2_http2_strerror(frame->goaway.error_code));
	return 0;
}

/* A stream that is reset frees its place at once, so the limit on streams does not bound those. */
static void count_reset(struct http2_session *session) {
	uint64_t forgiven =
		(uv_now(session->connection->proxy->loop) - session->resets_counted_at) /
		RESET_FORGIVEN_MS;

	session->resets_counted_at += forgiven * RESET_FORGIVEN_MS;
	session->resets = forgiven < session->resets ? session->resets - (unsigned)forgiven : 0;
	if (++session->resets == MAX_RESETS)
		nghttp2_session_terminate_session(session->frames, NGHTTP2_ENHANCE_YOUR_CALM);
}

static int on_stream_close(nghttp2_session *frames, int32_t id, uint32_t code, void *context) {
	struct http2_session *session = context;
	struct bridge *bridge = bridge_of(frames, id);

	if (session->to_client && (bridge != NULL ? !bridge->out.ended : code != NGHTTP2_NO_ERROR))
		count_reset(session);
	if (bridge != NULL)
		bridge_take_close(bridge, code);
	return 0;
}

static nghttp2_session *create_frames(struct http2_session *session) {
	nghttp2_session_callbacks *callbacks = NULL;
	nghttp2_option *options = NULL;
	nghttp2_session *frames = NULL;

	nghttp2_session_callbacks_new(&callbacks);
	nghttp2_session_callbacks_set_on_begin_headers_callback(must(callbacks), on_block_begin);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_invalid_frame);
	nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
	nghttp2_option_new(&options);
	nghttp2_option_set_no_auto_window_update(must(options), true);
	nghttp2_option_set_no_closed_streams(options, true);
	/* Heads are bounded already, and it would drop a longer one without ending its stream. */
	nghttp2_option_set_max_send_header_block_length(options, SIZE_MAX);
	if (session->to_client)
		nghttp2_session_server_new2(&frames, callbacks, session, options);
	else
		nghttp2_session_client_new2(&frames, callbacks, session, options);
	nghttp2_session_callbacks_del(callbacks);
	nghttp2_option_del(options);
	return must(frames);
}

struct http2_session *http2_session_open(struct connection *connection,
					 struct bridge *(*accept)(struct http2_session *)) {
	static const nghttp2_settings_entry settings[] = {
		{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, HTTP2_MAX_STREAMS},
		{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, HTTP2_FIRST_WINDOW},
		{NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, HTTP_MAX_HEAD},
		{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}, /* only for a server to hear */
	};
	struct http2_session *session = xcalloc(1, sizeof(*session));

	*session = (struct http2_session){.connection = connection,
					  .socket = accept != NULL ? connection->client
								   : connection->server,
					  .to_client = accept != NULL,
					  .accept = accept};
	TAILQ_INIT(&session->bridges);
	session->frames = create_frames(session);
	nghttp2_submit_settings(session->frames, 0, settings, COUNT(settings) - session->to_client);
	nghttp2_session_set_local_window_size(session->frames, 0, 0, 1 << 30);
	return session;
}

static void check_result(struct http2_session *session, ssize_t result) {
	if (result < 0 && !session->broken)
		report(session, "connection was ended", nghttp2_strerror((int)result));
	session->broken |= result < 0;
}

static bool receive(struct http2_session *session) {
	struct buffer *in = &session->socket->in;

	if (nghttp2_session_get_outbound_queue_size(session->frames) > MAX_QUEUED_FRAMES)
		return false;

	bool changed = stream_fill(session->socket, STREAM_BATCH);
	if (in->length > 0)
		check_result(session, nghttp2_session_mem_recv(session->frames, (uint8_t *)in->data,
							       in->length));
	buffer_consume(in, in->length);
	return changed;
}

static bool transmit(struct http2_session *session) {
	struct buffer *out = &session->socket->out;

	while (!session->broken && out->length < STREAM_BATCH) {
		const uint8_t *bytes;
		ssize_t size = nghttp2_session_mem_send(session->frames, &bytes);

		check_result(session, size);
		if (size <= 0)
			break;
		buffer_add(out, bytes, (size_t)size);
	}
	return stream_flush(session->socket);
}

bool http2_session_step(struct http2_session *session) {
	bool changed = receive(session);

	return transmit(session) || changed;
}

bool http2_session_is_over(const struct http2_session *session) {
	return session->broken || session->socket->ended ||
	       !(nghttp2_session_want_read(session->frames) ||
		 nghttp2_session_want_write(session->frames));
}

void http2_session_end(struct http2_session *session) {
	if (http2_session_is_over(session))
		return;
	transmit(session);
	nghttp2_session_terminate_session(session->frames, NGHTTP2_NO_ERROR);
	transmit(session);
}

void http2_session_free(struct http2_session **link) {
	struct http2_session *session = *link;

	if (session == NULL)
		return;
	*link = NULL;
	while (!TAILQ_EMPTY(&session->bridges))
		bridge_abandon(TAILQ_FIRST(&session->bridges));
	if (session->partner != NULL) {
		session->partner->partner = NULL;
		connection_run_soon(session->partner->connection);
	}
	nghttp2_session_del(session->frames);
	arena_free(&session->arena);
	free(session);
}
