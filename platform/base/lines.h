/* lines.h: cutting input into lines of bounded length. */
#pragma once

#include "platform/base/buffer.h"

enum { MAX_LINE_LENGTH = 4 << 20 };

/* Zero-initialise one to start it. */
struct line_reader {
	struct buffer input;
	size_t searched; /* no line ends before here */
	size_t taken;	 /* the length of the line last given out */
	bool skipping;	 /* inside a line that is too long */
};

enum line_result { LINE_NONE, LINE_READY, LINE_TOO_LONG };

/* A line stays valid until the next call. An overlong one is reported once, and dropped. */
enum line_result line_next(struct line_reader *reader, const char **line, size_t *length);
