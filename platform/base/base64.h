/* base64.h: both alphabets of RFC 4648, without having to load a crypto library. */
#pragma once

#include "platform/base/buffer.h"

enum base64_style { BASE64_PADDED, BASE64_URL };

char *base64_encode(struct arena *arena, const void *bytes, size_t size, enum base64_style style);
/* Takes either alphabet, padded or not. */
bool base64_decode(struct buffer *into, const char *text, size_t length);
