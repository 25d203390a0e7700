/*
 * monitor.h: the parent's side of proxy/protocol.h. It checks each of the worker's requests,
 * has it judged, and does what only a process with rights can do.
 */
#pragma once

#include <uv.h>

#include "engine/policy/requests.h"
#include "platform/net/upstream.h"
#include "proxy/protocol.h"

struct host_decision {
	enum { HOST_REFUSED, HOST_ALLOWED, HOST_WAITS } outcome;
	const char *reason; /* of a refusal */
	unsigned epoch;	    /* changes whenever the policy may have */
	struct handling handling;
	struct host_secrets secrets;
	bool once;		  /* it is allowed because it waited for this answer */
	const char *proxy_socket; /* of the user's own proxy for this host, or NULL */
};

struct request_decision {
	struct host_decision host;	/* the rest is for a host that is allowed */
	struct request_verdict request; /* ASK: it waits for a person */
	bool answered;			/* a person has just allowed it */
};

/* A destination that is no host: a server of the command's own, or of another command's. */
struct local_server {
	enum { SERVER_NOT_LOCAL, SERVER_OWN, SERVER_SIBLING } kind;
	struct in6_addr address; /* of its own: a loopback one */
	int channel;		 /* to the sibling, for dial_sibling() */
};

struct monitor_hooks {
	void *context;
	bool (*is_published)(void *context, uint16_t inner);
	struct local_server (*find_local)(void *context, const struct destination *to);
	/* After HOST_WAITS, call monitor_reconsider() when the answer may have changed. */
	struct host_decision (*decide)(void *context, struct arena *arena,
				       const struct destination *to, enum route route);
	/* The class of an address that the allowed name must not lead to, or NULL. */
	const char *(*forbid_address)(void *context, const struct destination *to,
				      const struct in6_addr *address);

	/* To the worker: on its channel, and to where it waits. Each takes fd, which may be -1. */
	void (*send)(void *context, const struct reply *reply, int fd);
	void (*answer)(void *context, const struct reply *reply, int fd);

	/* may_wait: there is room for it to wait for a person. */
	struct request_decision (*decide_request)(void *context, struct arena *arena,
						  const struct destination *to, enum route route,
						  const struct request_summary *request,
						  bool may_wait);
};

/* Borrowed by the monitor for its whole life. */
struct monitor_config {
	struct monitor_hooks hooks;
	struct traffic *traffic;
	struct sandbox *sandbox;

	struct upstream upstream;
	uint16_t custom_http_port, custom_socks_port; /* 0: none */

	struct tls_authority *authority; /* NULL: tunnels stay opaque */
	const struct injection *injection;
	const char *spool_directory;
};

struct monitor;

struct monitor *monitor_create(uv_loop_t *loop, const struct monitor_config *config);
/* Returns NULL, or what is wrong with the message. Then the worker must be ended. */
const char *monitor_take_request(struct monitor *monitor, const void *message, size_t size);
void monitor_reconsider(struct monitor *monitor);
/* Orders a reset of the connections whose destination is chosen. */
void monitor_reset(struct monitor *monitor,
		   bool (*is_chosen)(const void *context, const struct destination *to),
		   const void *context);
/* The same, for tunnels that were allowed without request rules. Each is reported. */
void monitor_reset_unread(struct monitor *monitor,
			  bool (*has_rules)(void *context, const struct destination *to),
			  void *context);
/* Takes the two sockets that sandbox_request_sockets() asked for, if it waits for any. */
bool monitor_supply_sockets(struct monitor *monitor, const int sockets[2]);
/* Forgets every flow, since the worker has gone. */
void monitor_destroy(struct monitor *monitor);
