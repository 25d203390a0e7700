/* refusals.h: hosts that have just had a No, so that a client's retries do not ask again. */
#pragma once

#include "platform/net/host.h"

enum { REFUSAL_MEMORY_MS = 10000 };

/* Zero-initialise one to start it. */
struct refusals {
	size_t next;
	struct {
		char host[sizeof(((struct host *)NULL)->name)];
		uint64_t until;
	} recent[64];
};

void refusals_add(struct refusals *refusals, const char *host);
bool refusals_hold(const struct refusals *refusals, const char *host);
