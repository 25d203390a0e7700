/* log.h: a project's past events, as JSON Lines. log is the files' path without its ending. */
#pragma once

#include "engine/events/event.h"

/* Generation 0 is being written; 1 is the one before it. */
const char *log_file(struct arena *arena, const char *log, int generation);
/* Returns 0, or an errno value. */
int log_append(const char *log, const struct event *event);
