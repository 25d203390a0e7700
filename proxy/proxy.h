/* proxy.h: a command's one way out. It moves bytes, and asks its owner for every decision. */
#pragma once

#include <uv.h>

#include "platform/brokered.h"
#include "platform/net/host.h"
#include "platform/net/upstream.h"
#include "proxy/inject/swap.h"
#include "proxy/tls/session.h"

struct proxy;

struct proxy_request {
	uint64_t id;
	struct host host;
	uint16_t port; /* 0: only a name is being looked up */
	bool malformed;
	char process[PROCESS_NAME_SIZE]; /* empty if unknown */
	uint64_t sent, received;
};

struct proxy_decision {
	enum { PROXY_REFUSE, PROXY_ACCEPT, PROXY_WAIT } verdict;
	const char *reason; /* of a refusal; must outlive the call only */
	bool listed;	    /* the allowlist admits it, so secrets may go there */
	bool in_domains;    /* ... by an entry that stands in for a missing injectHosts */
	bool terminate;
};

enum proxy_event {
	PROXY_OPENED,
	PROXY_PROGRESS, /* the byte counts have changed */
	PROXY_CLOSED,
	PROXY_REFUSED,	       /* by decide() */
	PROXY_ADDRESS_REFUSED, /* by forbid_address(); the text names the first address */
	PROXY_REQUEST_REFUSED, /* one request on a connection that was accepted */
	PROXY_FAILED,
	PROXY_OVERLOADED, /* connections are turned away; there is no request */
};

/* Borrowed by the proxy for its whole life. */
struct proxy_config {
	void *context;
	/* After PROXY_WAIT, call proxy_reconsider() when the answer may have changed. */
	struct proxy_decision (*decide)(void *context, const struct proxy_request *request);
	/* The class of an address that the accepted name must not lead to, or NULL. */
	const char *(*forbid_address)(void *context, const struct proxy_request *request,
				      const struct in6_addr *address);
	void (*report)(void *context, enum proxy_event event, const struct proxy_request *request,
		       const char *reason, const char *detail);
	void (*finish_connect)(void *context, uint32_t ticket, int code);

	struct upstream upstream;
	uint16_t custom_http_port, custom_socks_port; /* relay there, untouched */
	struct tls_authority *authority;	      /* NULL: tunnels stay opaque */
	unsigned max_terminated, handshake_timeout_ms;
	struct injection injection;
	const char *spool_directory;
};

enum proxy_protocol { PROXY_HTTP, PROXY_SOCKS, PROXY_BROKERED, PROXY_DNS, PROXY_HOST_PORT };

struct proxy *proxy_create(uv_loop_t *loop, const struct proxy_config *config);
/* Takes fd, which listens on port. For PROXY_HOST_PORT, each connection asks for host:port. */
void proxy_listen(struct proxy *proxy, enum proxy_protocol protocol, int fd,
		  const struct host *host, uint16_t port);

/*
 * Publishing. For each connection to the host's listener fd, want_sockets is called; answer each
 * call, in order, with two unconnected sockets (IPv4, IPv6) of the sandbox's network.
 */
void proxy_publish(struct proxy *proxy, int fd, uint16_t inner_port, void (*want_sockets)(void *));
void proxy_supply_sockets(struct proxy *proxy, const int sockets[2]);

void proxy_reconsider(struct proxy *proxy);
void proxy_close_host(struct proxy *proxy, const struct host_pattern *pattern);
void proxy_report_progress(struct proxy *proxy);
/* Whether bytes that the command sent are still on their way out. *sent changes as they move. */
bool proxy_is_sending(const struct proxy *proxy, uint64_t *sent);
/* Closes everything. The memory goes once the loop has run again. */
void proxy_destroy(struct proxy *proxy);
