/* attempt.h: one call that the broker makes for a command: where it goes, and making it. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "platform/linux/caller.h"
#include "platform/linux/listeners.h"
#include "platform/linux/outbox.h"

enum { STILL_WAITING = -1 }; /* in place of a call's result, which is 0 or an errno value */

/* What decides where a call goes. */
struct router {
	const struct plan *plan;
	struct outbox *outbox;
	struct listeners listeners;
	uint64_t host_network, own_network;
	bool interruptible; /* as in struct filter_listener */
};

union address {
	struct sockaddr any;
	struct sockaddr_in four;
	struct sockaddr_in6 six;
	struct sockaddr_un local;
	struct sockaddr_storage storage;
};

/* One call that has not returned yet. */
struct attempt {
	struct attempt *next;
	uint64_t id;
	pid_t proc_id;
	int socket, socket_file;
	ino_t inode;
	union address address;
	socklen_t size;
	bool blocking, redirected;
	enum {
		CONNECTING,
		ASKING,	    /* Cordon, where a loopback port leads */
		WITH_PROXY, /* connected and introduced; only the outcome is missing */
		ANNOUNCING, /* a listen(): once it returns, the port must be published */
	} state;
	uint32_t ticket;
	uint64_t answer_due; /* while ASKING or ANNOUNCING */
	uint64_t deadline;   /* by SO_SNDTIMEO; 0: none */
	int late_code;	     /* what the call fails with then */
	struct brokered_header header;
};

struct router router_create(const struct plan *plan, struct outbox *outbox, bool interruptible);
/* Whether it is a TCP socket of the sandbox's own network. */
bool router_owns(const struct router *router, int socket);

/* Reads a connect() and settles where it goes, or leaves it ASKING. Returns 0 or an errno value. */
int attempt_route(struct router *router, const struct caller *caller, struct attempt *attempt);
/* Reports the port in its header, and leaves it ASKING or ANNOUNCING. */
void attempt_tell_cordon(struct router *router, const struct caller *caller,
			 struct attempt *attempt, enum port_news news);
/* These return the call's result, or STILL_WAITING. The first is for one that is CONNECTING. */
int attempt_advance(const struct router *router, struct attempt *attempt);
int attempt_take_answer(const struct router *router, struct attempt *attempt,
			const struct in6_addr *host);
