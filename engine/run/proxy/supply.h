/* supply.h: what the worker may be handed for a connection, besides its socket. */
#pragma once

#include "engine/run/proxy/flow.h"
#include "engine/run/proxy/monitor.h"
#include "platform/base/arena.h"

/* Each has the flow's host judged again. These three return a file, or -1. */
int supply_certificate(const struct monitor_config *config, const struct flow *flow);
int supply_secrets(const struct monitor_config *config, const struct flow *flow);
int supply_spool(const struct monitor_config *config, const struct flow *flow);
/* NULL if it is refused. */
const char *supply_signature(struct arena *arena, const struct monitor_config *config,
			     const struct flow *flow, const struct request *request);

/* A file, or -1. It holds certificates only. */
int supply_roots(void);
