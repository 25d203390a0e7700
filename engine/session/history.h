/* history.h: a project's latest runs, each with what it reached and was refused. */
#pragma once

#include "engine/events/meter.h"
#include "engine/session/server.h"

enum { MAX_RUNS = 500, MAX_RUN_ITEMS = 500, MAX_ITEMS = 4000, MAX_TALLIES = 16 };

/* How much of an open connection's bytes is in the totals already. */
struct tally {
	uint64_t connection, sent, received;
};

/* Events of one run that differ only in time and connection are one item. */
struct history_item {
	uint64_t id, signature;
	struct past_run *run;
	struct arena arena;
	struct event event; /* the latest that gives a reason */
	uint64_t count;	    /* of those heard live; the log has each only once */
	uint64_t open, sent, received;
	struct meter meter;
	struct tally tallies[MAX_TALLIES];
};

enum run_outcome {
	RUN_UNKNOWN, /* it goes on, was killed, or is from a release that kept no status */
	RUN_EXITED,
	RUN_REFUSED,	 /* an agent's call that the gate stopped */
	RUN_UNSANDBOXED, /* one that it let out, where Cordon does not follow it */
};

struct past_run {
	uint64_t id;
	pid_t pid;
	uint64_t stamp; /* the run of its events */
	uint64_t began; /* by event_clock() */
	char *command;
	bool live, traced;
	bool incomplete; /* there was no room for some of its items */
	bool recent;	 /* it has been live since the history was opened */
	bool toggled;	 /* for a viewer that folds runs */
	enum run_outcome outcome;
	int exit_status;
	uint64_t duration_ms;
	struct meter meter;
	size_t item_count;
	struct history_item *items[MAX_RUN_ITEMS]; /* the newest first */
};

/* Zero-initialise one to start it. Ids are unique among its runs and items. */
struct history {
	struct past_run *runs[MAX_RUNS + MAX_SESSION_COMMANDS]; /* the newest first */
	size_t count, live_count, item_count;
	uint64_t last_id;
};

/* These three may free any run that is not live, and any item. */
void history_follow(struct history *history, const struct session *session);
void history_add(struct history *history, const struct event *event);
/*
 * For a logged event, newest first. It only fills gaps, so one that is known does no harm. False
 * if there is no room for what is this old.
 */
bool history_add_logged(struct history *history, const struct event *event);

void history_free(struct history *history);

/* The number of the span that meters are counting now. */
uint64_t history_span(void);
