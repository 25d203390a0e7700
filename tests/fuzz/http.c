/* http.c: what we pass on reads as what we took in, and a body is the same however it is cut. */
#include "platform/base/text.h"
#include "proxy/http/body.h"
#include "proxy/http/head.h"
#include "tests/fuzz/fuzz.h"

static const char *parse(struct arena *arena, struct http_head *head, const struct buffer *input,
			 bool request) {
	size_t size = http_head_size(input);

	*head = (struct http_head){0};
	if (size == 0)
		return "incomplete";
	return request ? http_parse_request(arena, head, input->data, size)
		       : http_parse_response(arena, head, input->data, size, "GET");
}

static void check_rewritten(struct arena *arena, const struct http_head *head, bool request) {
	auto_buffer struct buffer written = {0};
	struct http_head again;

	http_write_head(&written, head);
	require(http_head_size(&written) == written.length);
	require(parse(arena, &again, &written, request) == NULL);
	require(again.framing == head->framing && again.length == head->length);
	require(again.status == head->status && again.headers.count == head->headers.count);
	require(!request || text_equal(again.target, head->target));
}

/* Returns whether the body came to a proper end. */
static bool read_body(const struct http_head *head, const struct buffer *wire, bool in_pieces,
		      struct buffer *content) {
	auto_buffer struct buffer input = {0};
	struct http_body body = {0};

	http_body_start(&body, head);
	for (size_t at = 0, piece; at < wire->length; at += piece) {
		piece = in_pieces ? fuzz_piece(wire->length, wire->length - at) : wire->length;
		buffer_add(&input, wire->data + at, piece);
		for (size_t size; (size = http_body_next(&body, &input)) > 0;) {
			require(size <= input.length);
			buffer_add(content, input.data, size);
			buffer_consume(&input, size);
		}
	}
	buffer_free(&body.trailers);
	return body.done && !body.malformed;
}

static void check_message(const uint8_t *data, size_t size, bool request) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer input = {0};
	auto_buffer struct buffer whole = {0};
	auto_buffer struct buffer joined = {0};
	struct http_head head;

	buffer_add(&input, data, size);
	if (parse(&arena, &head, &input, request) != NULL)
		return;
	require(!request || http_may_be_request(&input));
	check_rewritten(&arena, &head, request);
	buffer_consume(&input, http_head_size(&input));
	require(read_body(&head, &input, false, &whole) == read_body(&head, &input, true, &joined));
	require(buffers_equal(&whole, &joined));
	http_strip_hop(&arena, &head);
	require(http_get(&head, "Proxy-Authorization") == NULL);
	check_rewritten(&arena, &head, request);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	check_message(data, size, true);
	check_message(data, size, false);
	return 0;
}
