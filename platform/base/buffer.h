/* buffer.h: a queue of bytes. Whoever fills one from a peer sets the bound. */
#pragma once

#include "platform/base/arena.h"

/* Zero-initialise one to start it. A NUL follows the content, so text can be read in place. */
struct buffer {
	char *data; /* NULL until something is added */
	size_t length;
	char *storage;
	size_t capacity, dirty;
};

/* Returns room for size more bytes; buffer_commit() then says how many were written. */
char *buffer_reserve(struct buffer *buffer, size_t size);
void buffer_commit(struct buffer *buffer, size_t size);

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_byte(struct buffer *buffer, int byte);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);

/* Drops size bytes from the front. */
void buffer_consume(struct buffer *buffer, size_t size);
/* Keeps only the first length bytes. */
void buffer_truncate(struct buffer *buffer, size_t length);

/* The content as a string: "" when empty. */
const char *buffer_text(const struct buffer *buffer);
char *buffer_copy(struct arena *arena, const struct buffer *buffer);

bool buffer_equal(const struct buffer *a, const struct buffer *b);

/* Wipes what it frees. The buffer can be used again. */
void buffer_free(struct buffer *buffer);

#define auto_buffer __attribute__((cleanup(buffer_free)))
