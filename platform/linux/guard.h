/* guard.h: keeping paths protected while the host changes them. */
#pragma once

#include "platform/linux/dirwatch.h"
#include "platform/linux/mounts.h"
#include "platform/linux/outbox.h"

enum { GUARD_FDS = DIRWATCH_FDS + 1 };

struct guard;

/*
 * Call once the view is built, before the command starts. Borrows all. NULL on failure. What can
 * wait is left to the first guard_serve().
 */
struct guard *guard_create(struct mounts *mounts, const struct layout *layout,
			   const char *working_directory, struct outbox *outbox, struct error *err);

/* Says what to poll for. Returns the time at which to call guard_serve() regardless, or 0. */
uint64_t guard_poll_on(struct guard *guard, struct pollfd fds[GUARD_FDS]);
/* Covers what has come uncovered and quarantines what has appeared. Never waits. */
bool guard_serve(struct guard *guard, const struct pollfd fds[GUARD_FDS], struct error *err);

/* Once nothing runs: lets go of the placeholders. Like the next, it accepts a NULL guard. */
void guard_stop(struct guard *guard);
/* In the host's view: quarantines, and removes placeholders. */
void guard_clean_up(struct guard *guard, const struct layout *layout, struct outbox *outbox);
