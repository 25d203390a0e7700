/* body.c: taking the framing off an HTTP/1.1 body. */
#include "proxy/http/body.h"

#include <string.h>

#include "platform/base/text.h"
#include "proxy/http/head.h"

enum { MAX_LINE = 4096, MAX_TRAILERS = 16384 };

void http_body_start(struct http_body *body, const struct http_head *head) {
	buffer_free(&body->trailers);
	*body = (struct http_body){
		.framing = head->framing,
		.part = head->framing == BODY_CHUNKED ? CHUNK_SIZE : CHUNK_DATA,
		.left = head->framing == BODY_UNTIL_CLOSE ? UINT64_MAX : head->length,
		.done = head->framing == BODY_NONE ||
			(head->framing == BODY_LENGTH && head->length == 0),
	};
}

static bool read_size(struct http_body *body, const char *line, size_t length) {
	size_t digits = 0;

	for (body->left = 0; digits < length && hex_digit(line[digits]) >= 0; digits++) {
		if (body->left >> 56 != 0)
			return false;
		body->left = body->left * 16 + (uint64_t)hex_digit(line[digits]);
	}
	body->part = body->left > 0 ? CHUNK_DATA : CHUNK_TRAILERS;

	size_t rest = digits + strspn(line + digits, " \t");
	return digits > 0 && (rest >= length || line[rest] == ';'); /* extensions are dropped */
}

static bool read_line(struct http_body *body, const char *line, size_t length) {
	if (body->part == CHUNK_SIZE)
		return read_size(body, line, length);
	if (body->part == CHUNK_END) {
		body->part = CHUNK_SIZE;
		return length == 0;
	}
	body->done = length == 0;
	if (length == 0)
		return true;
	buffer_add(&body->trailers, line, length + 2);

	size_t name = strcspn(line, ": \t\r");
	return name > 0 && line[name] == ':' && body->trailers.length <= MAX_TRAILERS;
}

size_t http_body_next(struct http_body *body, struct buffer *input) {
	while (!body->done && !body->malformed && input->length > 0) {
		if (body->part == CHUNK_DATA) {
			size_t size =
				input->length < body->left ? input->length : (size_t)body->left;

			body->left -= size;
			if (body->left == 0) {
				body->part = CHUNK_END;
				body->done = body->framing != BODY_CHUNKED;
			}
			return size;
		}
		const char *line = input->data;
		const char *end =
			memchr(line, '\n', input->length < MAX_LINE ? input->length : MAX_LINE);
		if (end == NULL) {
			body->malformed = input->length >= MAX_LINE;
			break;
		}
		size_t length = (size_t)(end - line);
		body->malformed = length == 0 || end[-1] != '\r' ||
				  !http_value_is_clean(line, length - 1) ||
				  !read_line(body, line, length - 1);
		buffer_consume(input, length + 1);
	}
	return 0;
}
