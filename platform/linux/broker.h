/* broker.h: making a command's connections for it. */
#pragma once

#include <netinet/in.h>
#include <poll.h>

#include "platform/linux/filter.h"
#include "platform/linux/outbox.h"
#include "platform/plan.h"

struct broker;

/* Borrows plan. With no listener the broker has nothing to do. */
struct broker *broker_create(const struct plan *plan, struct filter_listener listener,
			     struct outbox *outbox);

enum { BROKER_FDS = 2 };

/* What to poll, and the timeout to use in place of timeout_ms (-1: none). */
void broker_poll_on(const struct broker *broker, struct pollfd fds[BROKER_FDS]);
int broker_timeout(const struct broker *broker, int timeout_ms);
/* Call after every poll. Never blocks. */
void broker_serve(struct broker *broker, const struct pollfd fds[BROKER_FDS]);

/* The proxy's outcome for a connect() that waits: 0 or an errno value. */
void broker_finish(struct broker *broker, uint32_t ticket, int code);

/* As sandbox_answer_port(). */
void broker_answer_port(struct broker *broker, uint32_t ticket, const struct in6_addr *host);
