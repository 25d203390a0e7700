/* connection.h: one client of the proxy, passing from stage to stage. For proxy/ alone. */
#pragma once

#include <sys/queue.h>

#include "proxy/proxy.h"
#include "proxy/stream.h"

enum {
	MAX_CONNECTIONS = 16384,
	GREETING_TIMEOUT_MS = 30000, /* to say where to go, or finish a request head */
	IDLE_TIMEOUT_MS = 300000,    /* between requests */
	DIAL_TIMEOUT_MS = 30000,
	MAX_ADDRESSES = 16, /* of one name */
};

struct connection;

/* Does what can be done now. Returns true to be called again at once. */
typedef bool stage(struct connection *connection);

enum outcome {
	OUTCOME_CONNECTED,
	OUTCOME_REFUSED,
	OUTCOME_ADDRESS_REFUSED,
	OUTCOME_FAILED,
};

/* Tells the client, in its own protocol, and chooses the next stage. code is an errno value. */
typedef void connection_reply(struct connection *connection, enum outcome outcome,
			      const char *reason, int code);

enum direction { TO_SERVER, TO_CLIENT };

/* Bytes spliced out of one socket that the other could not take yet. */
struct backlog {
	int pipe[2];
	size_t size;
};

struct connection {
	struct proxy *proxy;
	TAILQ_ENTRY(connection) link;
	struct stream *client, *server;
	stage *stage; /* NULL once closed */
	connection_reply *answer;
	uv_timer_t timer;
	bool timed_out;

	struct proxy_request request;
	struct proxy_decision decision;
	bool reported_open;
	uint64_t reported_bytes;
	uint32_t ticket;

	bool unjudged;	 /* a custom proxy or a published port: relayed untouched */
	bool plain_http; /* an upstream proxy gets requests, not a tunnel */
	bool published;	 /* the client is outside, and the server is the command */
	bool via_upstream, terminated, awaiting_sockets;
	bool server_verified; /* the server has proved its name, so secrets may go to it */
	struct dial *dial;
	struct exchange *exchange;
	struct backlog backlogs[2]; /* by direction */
};

/* Connections to one name come in bursts, so the last answer serves for a moment. */
struct last_lookup {
	struct host name;
	struct in6_addr found[MAX_ADDRESSES];
	size_t count;
	uint64_t good_until;
};

struct listener;

struct proxy {
	uv_loop_t *loop;
	const struct proxy_config *config;
	TAILQ_HEAD(, connection) connections;
	size_t connection_count, terminated_count;
	uint64_t last_id;
	struct listener *listeners;
	struct names *names;
	struct last_lookup last_lookup;
	int spare_pipe[2]; /* 0: none */
	size_t pipe_count;
	int fd_ceiling; /* descriptors from here up are left to the proxy's owner */
	int spare_fd;	/* given up to turn a client away when descriptors run out */
};

/* proxy.c: whether a connection may keep this new descriptor. If not, the owner is told. */
bool proxy_has_room_for(const struct proxy *proxy, int fd);

/* connection.c */
struct connection *connection_create(struct proxy *proxy, int fd);
void connection_run(void *context); /* the connection */
void connection_close(struct connection *connection, bool reset);
/* Moves on to next, which has timeout_ms to finish; 0 for no limit. Returns true. */
bool connection_enter(struct connection *connection, stage *next, uint64_t timeout_ms);
/* Decides on the request, connects unless there is a server already, and calls tell. */
bool connection_open(struct connection *connection, connection_reply *tell);
void connection_drop_server(struct connection *connection);
void connection_report(struct connection *connection, enum proxy_event event, const char *reason,
		       const char *detail);
/* Sends what is queued for the client, and closes without resetting it. */
bool connection_shutdown(struct connection *connection);
/* For a stage that needs more from the client: reads, and closes if none will come. */
bool connection_read_more(struct connection *connection, size_t limit);

/* The first stage of each protocol. */
stage http_begin, socks_begin;
/* forward.c: requests inside terminated TLS. */
bool http_begin_terminated(struct connection *connection);
void exchange_free(struct connection *connection);

/* dial.c: connects to the request's host, directly or upstream, then calls answer. */
bool dial_begin(struct connection *connection);
/* The same to loopback, over the given IPv4 and IPv6 sockets. */
bool dial_begin_inside(struct connection *connection, const int sockets[2]);
void dial_cancel(struct connection *connection);

/* tunnel.c: relays both ways, after looking at the first bytes unless unjudged. */
bool tunnel_begin(struct connection *connection);
bool tunnel_begin_opaque(struct connection *connection);
void tunnel_free(struct connection *connection);
