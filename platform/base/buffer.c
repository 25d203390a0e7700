/* buffer.c: a queue of bytes. */
#include "platform/base/buffer.h"

#include <string.h>

char *buffer_reserve(struct buffer *buffer, size_t size) {
	size_t needed = buffer->length + size + 1;

	if (buffer->storage == NULL || needed > buffer->capacity) {
		/* Not realloc(), which would leave an unwiped copy behind. */
		size_t capacity = needed < 128 ? 128 : needed + buffer->length;
		size_t length = buffer->length;
		char *storage = must(malloc(capacity));

		memcpy(storage, buffer_text(buffer), length + 1);
		buffer_free(buffer);
		*buffer = (struct buffer){storage, length, storage, capacity, length};
	} else if ((size_t)(buffer->data - buffer->storage) + needed > buffer->capacity) {
		buffer->data = memmove(buffer->storage, buffer->data, buffer->length + 1);
	}
	return buffer->data + buffer->length;
}

void buffer_commit(struct buffer *buffer, size_t size) {
	buffer->length += size;
	buffer->data[buffer->length] = '\0';

	size_t end = (size_t)(buffer->data - buffer->storage) + buffer->length;
	if (end > buffer->dirty)
		buffer->dirty = end;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size) {
	if (size == 0)
		return;
	memcpy(buffer_reserve(buffer, size), bytes, size);
	buffer_commit(buffer, size);
}

void buffer_add_text(struct buffer *buffer, const char *text) {
	buffer_add(buffer, text, strlen(text));
}

void buffer_add_byte(struct buffer *buffer, int byte) {
	*buffer_reserve(buffer, 1) = (char)byte;
	buffer_commit(buffer, 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
	auto_arena struct arena arena = {0};
	va_list args;

	va_start(args, format);
	buffer_add_text(buffer, arena_vprintf(&arena, format, args));
	va_end(args);
}

void buffer_consume(struct buffer *buffer, size_t size) {
	if (size < buffer->length) {
		buffer->data += size;
		buffer->length -= size;
	} else {
		buffer->data = buffer->storage;
		buffer_truncate(buffer, 0);
	}
}

void buffer_truncate(struct buffer *buffer, size_t length) {
	if (buffer->data != NULL && length <= buffer->length) {
		buffer->length = length;
		buffer->data[length] = '\0';
	}
}

const char *buffer_text(const struct buffer *buffer) {
	return buffer->data != NULL ? buffer->data : "";
}

char *buffer_copy(struct arena *arena, const struct buffer *buffer) {
	return arena_strndup(arena, buffer_text(buffer), buffer->length);
}

bool buffer_equal(const struct buffer *a, const struct buffer *b) {
	return a->length == b->length && memcmp(buffer_text(a), buffer_text(b), a->length) == 0;
}

void buffer_free(struct buffer *buffer) {
	if (buffer->storage != NULL)
		explicit_bzero(buffer->storage, buffer->dirty);
	free(buffer->storage);
	*buffer = (struct buffer){0};
}
