/* body.h: taking the framing off an HTTP/1.1 body. */
#pragma once

#include "proxy/http/head.h"

struct http_body {
	enum http_framing framing;
	enum { CHUNK_SIZE, CHUNK_DATA, CHUNK_END, CHUNK_TRAILERS } part;
	uint64_t left;
	bool done, malformed;
	struct buffer trailers;
};

void http_body_start(struct http_body *body, const struct http_head *head);
/*
 * Consumes framing from the front of input, and returns how many bytes of content now stand
 * there. The caller must consume those. 0 means done, malformed, or that more input is needed.
 */
size_t http_body_next(struct http_body *body, struct buffer *input);
