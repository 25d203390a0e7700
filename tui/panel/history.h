/* history.h: the latest connections and refusals, with their counts. */
#pragma once

#include <sys/types.h>

#include "engine/events/event.h"

enum { MAX_HISTORY = 500, MAX_TALLIES = 16 };

/* How much of an open connection's bytes is in the totals already. */
struct tally {
	uint64_t connection, sent, received;
};

/* Events of one command that differ only in time and connection are one item. */
struct history_item {
	uint64_t id, signature;
	struct arena arena;
	struct event event; /* the latest that gives a reason */
	uint64_t count, open, sent, received;

	struct tally tallies[MAX_TALLIES];
};

/* Zero-initialise one to start it. */
struct history {
	struct history_item *items[MAX_HISTORY]; /* the newest first */
	size_t count;
	uint64_t last_id;
};

/* May free an old item, and the event of any other. */
void history_add(struct history *history, const struct event *event);
void history_free(struct history *history);
