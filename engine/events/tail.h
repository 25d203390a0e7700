/* tail.h: a log's events, oldest first, and then those that are added. */
#pragma once

#include "platform/base/error.h"
#include "platform/base/json.h"
#include "platform/base/lines.h"

struct log_tail {
	const char *path; /* of the generation that is being written */
	int older, newer; /* -1 where there is none */
	struct line_reader reader;
};

typedef void log_visitor(void *context, const cJSON *stored);

/* Fails if the log is there and cannot be read. Close it in any case. */
bool log_tail_open(struct log_tail *tail, struct arena *arena, const char *log, struct error *err);
/* Visits each event that it has not visited yet, across a rotation too. */
void log_tail_read(struct log_tail *tail, log_visitor *visit, void *context);
void log_tail_close(struct log_tail *tail);
