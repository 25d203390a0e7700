/* declines.c: questions that have just had a No. */
#include "engine/session/declines.h"

#include <string.h>

#include "platform/base/clock.h"
#include "platform/base/text.h"

void declines_add(struct declines *declines, const char *key) {
	size_t slot = declines->next++ % COUNT(declines->recent);

	declines->recent[slot].hash = text_hash(key, strlen(key));
	declines->recent[slot].until = now_ms() + DECLINE_MEMORY_MS;
}

bool declines_hold(const struct declines *declines, const char *key) {
	uint64_t hash = text_hash(key, strlen(key));
	uint64_t now = now_ms();

	for (size_t i = 0; i < COUNT(declines->recent) && i < declines->next; i++)
		if (declines->recent[i].until > now && declines->recent[i].hash == hash)
			return true;
	return false;
}
