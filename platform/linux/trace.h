/* trace.h: telling Cordon which paths a command tries. It watches, and decides nothing. */
#pragma once

#include "platform/linux/caller.h"
#include "platform/linux/outbox.h"

/* Reports a trapped file call, and lets it go on. Returns false if it is another kind of call. */
bool trace_file_call(const struct caller *caller, const struct plan *plan, struct outbox *outbox);
