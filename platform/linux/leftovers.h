/* leftovers.h: ending the processes that outlive the command. */
#pragma once

#include "platform/linux/outbox.h"

/* Zero-initialise one, and set since when the command has exited. */
struct leftovers {
	uint64_t since;
	int idle_looks;
};

enum { LEFTOVERS_LOOK_EVERY_MS = 2 };

/*
 * Whether it is time to end them. A helper that quits with the command, as Python's resource
 * tracker does, was not left running, so the busy ones get a moment.
 */
bool leftovers_settled(struct leftovers *leftovers);
/* Kills and reaps every other process. Names them to outbox, unless that is NULL. */
void leftovers_end(struct outbox *outbox);
