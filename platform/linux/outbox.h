/* outbox.h: init's events, queued so that init never waits for Cordon to read them. */
#pragma once

#include "platform/base/buffer.h"
#include "platform/sandbox.h"

struct outbox {
	int channel; /* non-blocking */
	struct buffer queue;
	size_t stops; /* how many SANDBOX_STOPPED are in the queue */
};

/*
 * Sends the event or queues it, and takes over its sockets. A full queue drops only what a command
 * can repeat without end. Whoever posts any other kind sets a bound on how often.
 */
void outbox_post(struct outbox *outbox, const struct sandbox_event *event);
/* The same for an event that is a path and a number. With no outbox, nobody is told. */
void outbox_report(struct outbox *outbox, enum sandbox_event_kind kind, const char *path,
		   int number);

/* Sends what the channel has room for. */
void outbox_flush(struct outbox *outbox);
bool outbox_is_empty(const struct outbox *outbox);
bool outbox_is_full(const struct outbox *outbox);
