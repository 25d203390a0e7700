/* outgoing.c: the half of a bridge that makes frames of HTTP/1.1. */
#include "proxy/http2/outgoing.h"

#include <string.h>

#include "proxy/http/check.h"
#include "proxy/http2/fields.h"
#include "proxy/stream.h"

static size_t next_content(struct bridge *bridge) {
	struct outgoing *out = &bridge->out;

	if (out->content == 0)
		out->content = http_body_next(&out->body, &bridge->stream->out);
	return out->content;
}

static bool is_all_sent(struct bridge *bridge) {
	const struct http_body *body = &bridge->out.body;

	return next_content(bridge) == 0 && !body->malformed &&
	       (body->done || (body->framing == BODY_UNTIL_CLOSE && bridge->stream->shut));
}

static const struct buffer *trailers_of(const struct bridge *bridge) {
	const struct bridge *source = bridge_opposite(bridge);

	return source != NULL && source->in.trailers.length > 0 ? &source->in.trailers
								: &bridge->out.body.trailers;
}

static bool send_trailers(struct bridge *bridge) {
	auto_arena struct arena arena = {0};
	struct http_head trailers;

	if (http_parse_fields(&arena, &trailers, trailers_of(bridge)) != NULL)
		return false;
	if (bridge->session->to_client)
		strip_response_headers(bridge_connection(bridge)->proxy->setup, &trailers);

	http2_fields fields = http2_fields_of(&arena, &trailers);
	return nghttp2_submit_trailer(bridge->session->frames, bridge->id, fields.items,
				      fields.count) == 0;
}

/* The connection waits for us only while its output is full, or when it wants to end that. */
static void note_room(const struct bridge *bridge, size_t before) {
	if (before >= STREAM_BATCH || bridge->stream->finishing)
		connection_run_soon(bridge_connection(bridge));
}

static ssize_t read_content(nghttp2_session *frames, int32_t id, uint8_t *room, size_t room_size,
			    uint32_t *flags, UNUSED nghttp2_data_source *source,
			    UNUSED void *context) {
	struct bridge *bridge = nghttp2_session_get_stream_user_data(frames, id);
	size_t total = 0;

	if (bridge == NULL)
		return NGHTTP2_ERR_DEFERRED; /* its reset is on the way */

	struct outgoing *out = &bridge->out;
	size_t waiting = bridge->stream->out.length;
	while (total < room_size && next_content(bridge) > 0) {
		size_t size = out->content < room_size - total ? out->content : room_size - total;

		memcpy(room + total, bridge->stream->out.data, size);
		buffer_consume(&bridge->stream->out, size);
		out->content -= size;
		total += size;
	}
	bool all_sent = is_all_sent(bridge);
	note_room(bridge, waiting);
	if (all_sent) {
		bool trailers = trailers_of(bridge)->length > 0;

		*flags = NGHTTP2_DATA_FLAG_EOF | (trailers ? NGHTTP2_DATA_FLAG_NO_END_STREAM : 0);
		out->ended = !trailers || send_trailers(bridge);
		return out->ended ? (ssize_t)total : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
	}
	if (total > 0)
		return (ssize_t)total;
	out->deferred = !out->body.malformed && !bridge->stream->shut;
	return out->deferred ? NGHTTP2_ERR_DEFERRED : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

/* Sends the head that stream->out starts with. */
static bool send_head(struct bridge *bridge, size_t size) {
	static const nghttp2_data_provider content = {.read_callback = read_content};
	auto_arena struct arena arena = {0};
	nghttp2_session *frames = bridge->session->frames;
	struct buffer *text = &bridge->stream->out;
	struct outgoing *out = &bridge->out;
	struct http_head head;

	if ((bridge->session->to_client
		     ? http_parse_response(&arena, &head, text->data, size,
					   bridge->is_head ? "HEAD" : "GET")
		     : http_parse_request(&arena, &head, text->data, size)) != NULL)
		return false;
	buffer_consume(text, size);

	http2_fields fields = http2_fields_of(&arena, &head);
	if (head.status / 100 == 1)
		return ++bridge->interim_count > MAX_INTERIM ||
		       nghttp2_submit_headers(frames, 0, bridge->id, NULL, fields.items,
					      fields.count, NULL) == 0;
	out->begun = true;
	out->keep_alive = head.keep_alive;
	http_body_start(&out->body, &head);
	/* gRPC tells an answer without messages by the head that ends its stream. */
	out->ended = is_all_sent(bridge) && trailers_of(bridge)->length == 0;
	if (bridge->session->to_client)
		return nghttp2_submit_response(frames, bridge->id, fields.items, fields.count,
					       out->ended ? NULL : &content) == 0;

	int32_t id = nghttp2_submit_request(frames, NULL, fields.items, fields.count,
					    out->ended ? NULL : &content, bridge);
	bridge_note_request(bridge, &head);
	if (id > 0)
		bridge_take_stream(bridge, id);
	return id > 0;
}

bool outgoing_send(struct bridge *bridge) {
	struct stream *stream = bridge->stream;
	bool to_client = bridge->session->to_client;

	while (!bridge->out.begun && stream->out.length > 0 && to_client == (bridge->id != 0)) {
		size_t size = http_head_size(&stream->out);
		size_t waiting = stream->out.length;

		if (size == 0 || !send_head(bridge, size))
			return false;
		note_room(bridge, waiting);
	}
	if (bridge->out.deferred && (stream->out.length > 0 || stream->shut)) {
		bridge->out.deferred = false;
		nghttp2_session_resume_data(bridge->session->frames, bridge->id);
	}
	return bridge->out.begun || bridge->id == 0 || !stream->shut;
}
