/* declines.h: hosts that have just had a No, so that a client's retries do not ask again. */
#pragma once

#include "platform/net/host.h"

enum { DECLINE_MEMORY_MS = 10000 };

/* Zero-initialise one to start it. */
struct declines {
	size_t next;
	struct {
		char host[sizeof(((struct host *)NULL)->name)];
		uint64_t until;
	} recent[64];
};

void declines_add(struct declines *declines, const char *host);
bool declines_hold(const struct declines *declines, const char *host);
