/* utf8.h: UTF-8, and the characters that cannot be seen. */
#pragma once

#include <stdint.h>

#include "platform/base/buffer.h"

/* Returns the length of the character at text, or 0 if it is not valid UTF-8. */
size_t utf8_decode(const char *text, size_t size, uint32_t *character);
void utf8_encode(struct buffer *into, uint32_t character);
bool utf8_valid(const char *text, size_t size);
/* Appends text with U+FFFD in place of each NUL and each byte that is not UTF-8. */
void utf8_repair(struct buffer *into, const char *text, size_t size);
bool unicode_is_blank(uint32_t c);
/* C1 controls, zero-width marks, line separators, direction overrides and tags. */
bool unicode_is_invisible(uint32_t c);
