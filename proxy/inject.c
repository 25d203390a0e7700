/* inject.c: replacing sentinels, wherever the text is cut. */
#include "proxy/inject.h"

#include <string.h>

bool swap_goes_to(const struct swap *swap, const struct host *host, bool in_domains) {
	vec_each (pattern, &swap->hosts)
		if (host_pattern_matches(pattern, host, 0))
			return true;
	return swap->to_any_domain && in_domains;
}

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

void swapper_feed(struct swapper *swapper, const char *bytes, size_t size, bool last,
		  struct buffer *out) {
	buffer_add(&swapper->held, bytes, size);

	const char *text = buffer_text(&swapper->held);
	size_t end = swapper->held.length;
	size_t done = 0;
	/* Each sentinel's next place is remembered, so that the text is searched once for each. */
	auto_free size_t *next = xcalloc(swapper->swaps.count, sizeof(*next));

	for (bool first = true; done < end; first = false) {
		const struct swap *best = NULL;
		size_t at = end;

		for (size_t i = 0; i < swapper->swaps.count; i++) {
			const struct swap *swap = swapper->swaps.items[i];

			if (first || next[i] < done)
				next[i] = find(text, done, end, swap->sentinel, last);
			if (next[i] < at || (next[i] == at && best != NULL &&
					     strlen(swap->sentinel) > strlen(best->sentinel))) {
				best = swap;
				at = next[i];
			}
		}
		buffer_add(out, text + done, at - done);
		done = at;
		if (best == NULL || strlen(best->sentinel) > end - at)
			break;
		buffer_add_text(out, best->secret);
		done += strlen(best->sentinel);
	}
	buffer_consume(&swapper->held, done);
}
