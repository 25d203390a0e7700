/* swap.h: replacing sentinels with their secrets, in text that comes in pieces. */
#pragma once

#include "platform/base/buffer.h"
#include "proxy/protocol.h"

/* Start one with the swaps, and zeros. */
struct swapper {
	swaps swaps;
	struct buffer held; /* may be the start of a sentinel */
};

void swapper_feed(struct swapper *swapper, const char *bytes, size_t size, bool last,
		  struct buffer *out);
