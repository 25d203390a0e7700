/* fields.h: one message's head, as HTTP/2 has it and as HTTP/1.1 has it (RFC 9113, section 8). */
#pragma once

#include <nghttp2/nghttp2.h>

#include "proxy/http/head.h"

typedef VEC(nghttp2_nv) http2_fields;

/* Moves a block's pseudo-headers to their places in a head. Leaves the framing to the caller. */
void http2_block_to_head(struct arena *arena, struct http_head *block);
/* Borrows from head. With no method and no status, that holds trailers. */
http2_fields http2_fields_of(struct arena *arena, const struct http_head *head);
