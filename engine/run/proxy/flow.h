/* flow.h: what the parent knows of one of the worker's clients. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include "engine/run/proxy/dial.h"
#include "engine/run/proxy/monitor.h"
#include "proxy/protocol.h"

enum { FLOW_BUCKETS = 256 };

enum flow_wait {
	WAITING_FOR_NOTHING,
	WAITING_TO_CONNECT,
	WAITING_TO_CONFIRM,
	WAITING_FOR_NAME,
	WAITING_FOR_SOCKETS
};

struct flow {
	struct destination to;
	enum route route;
	uint64_t number;	 /* of its latest server, counted by the parent */
	uint64_t sent, received; /* as the worker says */

	/* The rest is the monitor's own. */
	struct flows *all;
	uint64_t id;
	LIST_ENTRY(flow) link;
	TAILQ_ENTRY(flow) waiting_link;
	enum flow_wait waiting;
	struct dial *dial;
	bool allowed, open, via_upstream, via_socket;
	bool borrows; /* its server is another flow's, and is reported there */
	bool local;   /* its server is a command's, so no host is judged */
	struct in6_addr inner_address;
	bool is_ftp; /* a control or a data connection, to ftp_address */
	struct in6_addr ftp_address;
	struct handling handling; /* from the latest decision */
	unsigned epoch;
	struct destination *named; /* the other name in its TLS hello */
	bool named_allowed;
};

enum flow_change { FLOW_OPENED, FLOW_MOVED, FLOW_CLOSED };

struct flows {
	const struct monitor_config *config;
	struct dialler dialler;
	LIST_HEAD(, flow) by_id[FLOW_BUCKETS];
	TAILQ_HEAD(, flow) waiting;
	size_t count;
	uint64_t last_number;
	bool has_seen_ftp;
};

/* The body must neither free a flow nor break. */
#define flows_each(each, flows)                                                                    \
	for (size_t bucket = 0; bucket < FLOW_BUCKETS; bucket++)                                   \
		for (struct flow *each = LIST_FIRST(&(flows)->by_id[bucket]); (each) != NULL;      \
		     (each) = LIST_NEXT(each, link))

void flows_init(struct flows *flows, uv_loop_t *loop, const struct monitor_config *config);
/* NULL if there is none, or with make, no room for one. */
struct flow *flows_find(struct flows *flows, uint64_t id, bool make);
void flows_reconsider(struct flows *flows);
bool flows_supply_sockets(struct flows *flows, const int sockets[2]);

/* Both send the worker a verdict, now or later. They return NULL, or what is wrong with asking. */
const char *flow_connect(struct flow *flow);
const char *flow_await(struct flow *flow, enum flow_wait verdict);
void flow_note_change(struct flow *flow, enum flow_change change);
void flow_close_server(struct flow *flow);
void flow_free(struct flow *flow);
