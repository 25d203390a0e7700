/* broker.h: making a command's connections for it. */
#pragma once

#include "platform/linux/filter.h"
#include "platform/linux/outbox.h"
#include "platform/plan.h"

struct broker;

/* Borrows plan. With no listener the broker has nothing to do. */
struct broker *broker_create(const struct plan *plan, struct filter_listener listener,
			     struct outbox *outbox);

/* What to poll for input, and the timeout to use in place of timeout_ms (-1: none). */
int broker_fd(const struct broker *broker);
int broker_timeout(const struct broker *broker, int timeout_ms);
/* Call after every poll, with what it said of broker_fd(). Never blocks. */
void broker_serve(struct broker *broker, int events);

/* The proxy's outcome for a connect() that waits: 0 or an errno value. */
void broker_finish(struct broker *broker, uint32_t ticket, int code);
