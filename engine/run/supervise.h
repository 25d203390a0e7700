/* supervise.h: serving a command from its start to its end: events, signals and time. */
#pragma once

#include "engine/run/run.h"

/* Returns once the command has ended. */
void supervise(struct run *run);
/*
 * These two take the run. The first asks the command to end, and kills it at a second call or after
 * a while.
 */
void supervise_stop(void *context);
/* For fd_limit_waits(). */
bool supervise_must_end(void *context);
