/* refusals.c: hosts that have just had a No. */
#include "engine/session/refusals.h"

#include "platform/base/clock.h"
#include "platform/base/text.h"

void refusals_add(struct refusals *refusals, const char *host) {
	size_t slot = refusals->next++ % COUNT(refusals->recent);

	text_copy(refusals->recent[slot].host, sizeof(refusals->recent[slot].host), host);
	refusals->recent[slot].until = now_ms() + REFUSAL_MEMORY_MS;
}

bool refusals_hold(const struct refusals *refusals, const char *host) {
	uint64_t now = now_ms();

	for (size_t i = 0; i < COUNT(refusals->recent) && i < refusals->next; i++)
		if (refusals->recent[i].until > now && text_equal(refusals->recent[i].host, host))
			return true;
	return false;
}
