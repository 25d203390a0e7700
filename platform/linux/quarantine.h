/* quarantine.h: renaming a protected path that has appeared. */
#pragma once

#include "platform/linux/outbox.h"

/*
 * Renames what has path's last name in the directory parent, unless that is a placeholder. Tries
 * the spare names from number *attempt on, and counts it up. Returns whether it renamed.
 */
bool quarantine_at(int parent, const char *path, int *attempt, struct outbox *outbox);
/* The same by path alone. If a new link leads there, it is the link that goes. */
bool quarantine_path(const char *path, struct outbox *outbox);
