/* text_id.h: a short name for any text, to use in the name of a file or a socket. */
#pragma once

#include <inttypes.h>
#include <string.h>

#include "platform/base/arena.h"
#include "platform/base/text.h"

/* Sixteen hexadecimal digits. Stored files have these names, so the form must not change. */
static inline char *text_id(struct arena *arena, const char *text) {
	return arena_printf(arena, "%016" PRIx64, text_hash(text, strlen(text)));
}
