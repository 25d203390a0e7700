/* happenings.h: the latest connections and refusals, with their counts. */
#pragma once

#include <sys/types.h>

#include "engine/json.h"

enum { MAX_HAPPENINGS = 500, MAX_TALLIES = 16 };

/* How much of an open connection's bytes is in the totals already. */
struct tally {
	uint64_t connection, sent, received;
};

/* Events of one command that differ only in time and connection are one happening. */
struct happening {
	uint64_t id, signature;
	cJSON *event; /* the latest that gives a reason */
	pid_t pid;
	uint64_t count, open, sent, received;
	char time[16];
	struct tally tallies[MAX_TALLIES];
};

/* Zero-initialise one to start it. */
struct happenings {
	struct happening *items[MAX_HAPPENINGS]; /* the newest first */
	size_t count;
	uint64_t last_id;
};

/* May free the oldest happening, and the event of any other. */
void happenings_add(struct happenings *happenings, const cJSON *event);
void happenings_free(struct happenings *happenings);
