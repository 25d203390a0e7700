/* fields.h: a buffer that holds strings, each with a NUL after it. */
#pragma once

#include <string.h>

#include "platform/base/buffer.h"

#define buffer_each_field(field, buffer)                                                           \
	for (const char *field = (buffer)->data;                                                   \
	     field != NULL && field < (buffer)->data + (buffer)->length;                           \
	     field += strlen(field) + 1)

static inline void buffer_add_field(struct buffer *buffer, const char *field) {
	buffer_add(buffer, field, strlen(field) + 1);
}
