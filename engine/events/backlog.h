/* backlog.h: a log's events, newest first, a few at a time. */
#pragma once

#include "engine/events/event.h"

struct backlog;

/* Sees what log, as log_append() names it, holds now. A file that cannot be read is empty. */
struct backlog *backlog_open(const char *log);
/* False at the end. A damaged line gives an EVENT_UNKNOWN, so that each call is quick. */
bool backlog_next(struct backlog *backlog, struct arena *arena, struct event *event);
/* Sets *owner to NULL. */
void backlog_close(struct backlog **owner);
