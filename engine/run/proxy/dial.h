/* dial.h: reaching a server, for the worker, which cannot. */
#pragma once

#include <uv.h>

#include "platform/net/host.h"

enum { MAX_ADDRESSES = 16 }; /* of one name */

struct dial_result {
	int fd;	  /* connected, and the receiver's to close; or -1 */
	int code; /* then an errno value */
	const char *reason;
	const struct in6_addr *forbidden; /* set if all addresses were: the first of them */
	struct in6_addr address;	  /* that fd leads to */
};

/* What the dials of one command share. */
struct dialler {
	uv_loop_t *loop;
	/* The class of an address that the owner's name must not lead to, or NULL. */
	const char *(*forbid)(void *owner, const struct in6_addr *address);
	void (*done)(void *owner, const struct dial_result *result);

	/* Connections to one name come in bursts, so the last answer serves for a moment. */
	struct last_lookup {
		struct host name;
		struct in6_addr found[MAX_ADDRESSES];
		size_t count;
		uint64_t good_until;
	} last;
};

struct dial;

/*
 * Each keeps the dial in *slot until it calls done, which may be before it returns: on loopback
 * most connections are made at once.
 */
void dial_host(struct dial **slot, struct dialler *dialler, void *owner, const struct host *host,
	       uint16_t port);
/*
 * To a sandbox's loopback, over its unconnected sockets (IPv4, IPv6), which it takes. An IPv4
 * address takes the place of 127.0.0.1.
 */
void dial_inside(struct dial **slot, struct dialler *dialler, void *owner, const int sockets[2],
		 const struct in6_addr *address, uint16_t port);
/* Asks another run for a connection to its command's server. Takes the channel to that run. */
void dial_sibling(struct dial **slot, struct dialler *dialler, void *owner, int channel);
void dial_unix(struct dial **slot, struct dialler *dialler, void *owner, const char *path);
/* done is not called. */
void dial_cancel(struct dial **slot);
