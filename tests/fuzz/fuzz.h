/* fuzz.h: what the libFuzzer targets share. Besides memory errors, each looks for wrong answers. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "platform/base/buffer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition)                                                                         \
	({                                                                                         \
		if (!(condition)) {                                                                \
			fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);  \
			abort();                                                                   \
		}                                                                                  \
	})

static inline const char *fuzz_text(struct arena *arena, const uint8_t *data, size_t size) {
	char *text = arena_alloc(arena, size + 1);

	return memcpy(text, data, size);
}

/* How many bytes the next read brings: 1 to 16 by the input's own length, and no more than left. */
static inline size_t fuzz_piece(size_t size, size_t left) {
	size_t piece = 1 + size % 16;

	return piece < left ? piece : left;
}

/* How many bytes come before the separator, or the end. */
static inline size_t fuzz_span(const uint8_t *data, size_t size, int separator) {
	const uint8_t *end = memchr(data, separator, size);

	return end != NULL ? (size_t)(end - data) : size;
}

static inline bool buffers_equal(const struct buffer *a, const struct buffer *b) {
	return a->length == b->length && memcmp(buffer_text(a), buffer_text(b), a->length) == 0;
}
