/* declines.c: hosts that have just had a No. */
#include "engine/session/declines.h"

#include "platform/base/clock.h"
#include "platform/base/text.h"

void declines_add(struct declines *declines, const char *host) {
	size_t slot = declines->next++ % COUNT(declines->recent);

	text_copy(declines->recent[slot].host, sizeof(declines->recent[slot].host), host);
	declines->recent[slot].until = now_ms() + DECLINE_MEMORY_MS;
}

bool declines_hold(const struct declines *declines, const char *host) {
	uint64_t now = now_ms();

	for (size_t i = 0; i < COUNT(declines->recent) && i < declines->next; i++)
		if (declines->recent[i].until > now && text_equal(declines->recent[i].host, host))
			return true;
	return false;
}
