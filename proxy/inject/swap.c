/* swap.c: replacing sentinels, wherever the text is cut. */
#include "proxy/inject/swap.h"

#include <string.h>

#include "platform/base/text.h"
#include "proxy/protocol.h"

/* Where the sentinel next starts, whole or cut off by the end of the text; size if nowhere. */
static size_t find(const char *text, size_t from, size_t size, const char *sentinel, bool last) {
	size_t length = strlen(sentinel);
	const char *whole = memmem(text + from, size - from, sentinel, length);

	if (whole != NULL || last)
		return whole != NULL ? (size_t)(whole - text) : size;
	size_t at = size - from >= length ? size - length + 1 : from;
	while (at < size && memcmp(text + at, sentinel, size - at) != 0)
		at++;
	return at;
}

/* Appends text with its sentinels replaced, up to where one may be cut off. Returns that place. */
static size_t replace(const swaps *all, const char *text, size_t size, bool last,
		      struct buffer *out) {
	/* Each sentinel's next place is remembered, so that the text is searched once for each. */
	auto_free size_t *next = xcalloc(all->count, sizeof(*next));
	size_t first_prefix = find(text, 0, size, SENTINEL_PREFIX, last);

	for (size_t i = 0; i < all->count; i++) {
		const char *sentinel = all->items[i].sentinel;
		size_t from = text_starts(sentinel, SENTINEL_PREFIX) ? first_prefix : 0;

		next[i] = find(text, from, size, sentinel, last);
	}
	for (size_t done = 0;;) {
		const struct swap *best = NULL;
		size_t at = size;

		for (size_t i = 0; i < all->count; i++) {
			const struct swap *swap = &all->items[i];

			if (next[i] < done)
				next[i] = find(text, done, size, swap->sentinel, last);
			if (next[i] < at || (next[i] == at && best != NULL &&
					     strlen(swap->sentinel) > strlen(best->sentinel))) {
				best = swap;
				at = next[i];
			}
		}
		buffer_add(out, text + done, at - done);
		if (best == NULL || strlen(best->sentinel) > size - at)
			return at;
		buffer_add_text(out, best->secret);
		done = at + strlen(best->sentinel);
	}
}

void swapper_feed(struct swapper *swapper, const char *bytes, size_t size, bool last,
		  struct buffer *out) {
	struct buffer *held = &swapper->held;

	if (held->length > 0) {
		buffer_add(held, bytes, size);
		buffer_consume(held, replace(&swapper->swaps, held->data, held->length, last, out));
	} else if (size > 0) {
		size_t done = replace(&swapper->swaps, bytes, size, last, out);

		buffer_add(held, bytes + done, size - done);
	}
}
