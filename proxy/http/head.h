/* head.h: HTTP/1.1 messages. Strict: what two parsers could read differently is refused. */
#pragma once

#include "platform/base/buffer.h"

enum { HTTP_MAX_HEAD = 65536 };

struct http_header {
	const char *name, *value;
};

enum http_framing { BODY_NONE, BODY_LENGTH, BODY_CHUNKED, BODY_UNTIL_CLOSE };

struct http_head {
	const char *method, *target; /* of a request */
	int status;		     /* of a response */
	const char *phrase;
	int minor_version;
	VEC(struct http_header) headers;
	enum http_framing framing;
	uint64_t length;
	bool keep_alive, upgrade;
};

/* The size of the head that input starts with, or 0 if it has not all arrived. */
size_t http_head_size(const struct buffer *input);
/* Whether these first bytes could still become a request. */
bool http_may_be_request(const struct buffer *input);

/* Each returns what is wrong, or NULL. */
const char *http_parse_request(struct arena *arena, struct http_head *head, const char *bytes,
			       size_t size);
const char *http_parse_response(struct arena *arena, struct http_head *head, const char *bytes,
				size_t size, const char *method);
/* Trailers: whole lines, without the empty one. */
const char *http_parse_fields(struct arena *arena, struct http_head *head,
			      const struct buffer *lines);

/* The first value of a header, or NULL. */
const char *http_get(const struct http_head *head, const char *name);
bool http_name_among(const char *name, const char *const *names, size_t count);
/* Borrows name and value. */
void http_add(struct arena *arena, struct http_head *head, const char *name, const char *value);
/* Replaces every header of that name with one, or for a NULL value with none. Borrows both. */
void http_set(struct arena *arena, struct http_head *head, const char *name, const char *value);
/* Removes the headers that concern one hop only; the caller then says what holds for the next. */
void http_strip_hop(struct arena *arena, struct http_head *head);
void http_write_fields(struct buffer *out, const struct http_head *head);
void http_write_head(struct buffer *out, const struct http_head *head);
bool http_value_is_clean(const char *value, size_t length);
