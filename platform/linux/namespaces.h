/* namespaces.h: entering fresh namespaces, and explaining why that failed. */
#pragma once

#include <sys/types.h>

#include "platform/base/error.h"

/*
 * Like fork(), but the child is process 1 of new user and PID namespaces, with the caller's ids.
 * In the child, err->text is set if the ids could not be mapped.
 */
pid_t namespaces_fork(struct error *err);

/* Moves the caller into new mount, network and IPC namespaces. */
bool namespaces_enter(struct error *err);
