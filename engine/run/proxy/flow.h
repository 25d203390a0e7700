/* flow.h: what the parent knows of one of the worker's clients. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include "proxy/protocol.h"

struct flow {
	struct destination to;
	enum route route;
	uint64_t number;	 /* of its latest server, counted by the parent */
	uint64_t sent, received; /* as the worker says */

	/* The rest is the monitor's own. */
	struct monitor *monitor;
	uint64_t id;
	LIST_ENTRY(flow) link;
	TAILQ_ENTRY(flow) waiting_link;
	enum {
		WAITING_FOR_NOTHING,
		WAITING_TO_CONNECT,
		WAITING_TO_CONFIRM,
		WAITING_FOR_NAME,
		WAITING_FOR_SOCKETS
	} waiting;
	struct dial *dial;
	bool allowed, open, via_upstream, via_socket;
	bool borrows; /* its server is another flow's, and is reported there */
	bool local;   /* its server is a command's, so no host is judged */
	struct in6_addr inner_address;
	bool is_ftp; /* a control or a data connection, to ftp_address */
	struct in6_addr ftp_address;
	bool terminate, has_secrets, check_each, has_rules, tls_only; /* from the latest decision */
	unsigned epoch;
	struct destination *named; /* the other name in its TLS hello */
	bool named_allowed;
};

enum flow_change { FLOW_OPENED, FLOW_MOVED, FLOW_CLOSED };
