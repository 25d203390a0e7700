/* encoding.h: the encodings that editors save text in. */
#pragma once

#include "platform/base/buffer.h"

struct encoding {
	enum { ENCODING_UTF8, ENCODING_UTF16LE, ENCODING_UTF16BE } form;
	bool byte_order_mark;
};

/* Appends the text as UTF-8, without a byte-order mark. False at broken UTF-16. */
bool encoding_read(struct encoding *found, const char *bytes, size_t size, struct buffer *text);
bool encoding_write(struct encoding encoding, const struct buffer *text, struct buffer *bytes);
