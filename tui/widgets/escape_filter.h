/* escape_filter.h: letting only well-formed, bounded control sequences through to the emulator. */
#pragma once

#include "platform/base/buffer.h"

/* Zero-initialise one to start it. */
struct escape_filter {
	enum { IN_TEXT, IN_ESCAPE, IN_CONTROL, IN_STRING } state;
	char sequence[96];
	size_t length;
	char partial[4]; /* the beginning of a character */
	size_t partial_length;
	uint32_t last; /* the character that "repeat" repeats */
	int marks;     /* combining ones, in a row */
};

void escape_filter_pass(struct escape_filter *filter, const char *bytes, size_t size,
			struct buffer *out);
