/* declines.h: questions that have just had a No, so that a client's retries do not ask again. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DECLINE_MEMORY_MS = 10000 };

/* Zero-initialise one to start it. */
struct declines {
	size_t next;
	struct {
		uint64_t hash; /* a clash costs no more than a refusal */
		uint64_t until;
	} recent[64];
};

/* key is a host, or whatever else tells one question from another. */
void declines_add(struct declines *declines, const char *key);
bool declines_hold(const struct declines *declines, const char *key);
