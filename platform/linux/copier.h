/* copier.h: init's thread that copies a staged path up, while the call that needs it waits. */
#pragma once

#include "platform/linux/caller.h"

/* Starts the thread, which confines itself as init does. */
bool copier_start(int listener, struct error *err);
/* Takes a trapped file call over, if it needs that; the copier then lets it continue. */
bool copier_take(const struct caller *caller);
/* Waits until no path is left half moved. */
void copier_stop(void);
