/* connection.h: one client of the proxy, passing from phase to phase. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

#include "proxy/protocol.h"
#include "proxy/proxy.h"
#include "proxy/stream.h"

enum {
	GREETING_TIMEOUT_MS = 30000, /* to say where to go, or finish a request head */
	IDLE_TIMEOUT_MS = 300000,    /* between requests */
};

struct connection;

/* Does what can be done now. Returns true to be called again at once. */
typedef bool phase(struct connection *connection);
/* Tells the client, in its own protocol, and chooses the next phase. code is an errno value. */
typedef void responder(struct connection *connection, enum outcome outcome, const char *reason,
		       int code);
/* Takes fd, and chooses the next phase. */
typedef void verdict_handler(struct connection *connection, const struct reply *verdict, int fd);

enum direction { TO_SERVER, TO_CLIENT };

/* Bytes spliced out of one socket that the other could not take yet. */
struct backlog {
	int pipe[2];
	size_t size;
};

struct connection {
	struct proxy *proxy;
	TAILQ_ENTRY(connection) link, waiting_link, ready_link;
	struct stream *client, *server;
	phase *phase; /* NULL once closed */
	responder *respond;
	verdict_handler *on_verdict; /* set while it waits for one */
	uv_timer_t timer;
	bool timed_out, ready;
	bool forked; /* from one that a client opened: it serves a part of HTTP/2 */

	uint64_t id; /* 0 until the parent has heard of it */
	struct destination to;
	enum route route;
	uint32_t ticket; /* of a connect() that waits for the outcome */
	uint64_t sent, received, reported_bytes;

	/* From the latest verdict. */
	unsigned epoch;
	uint64_t judged_at;
	struct handling handling;
	bool via_upstream, via_socket;

	bool name_allowed; /* the other name in its TLS hello */
	bool terminated;
	bool fetches_https;   /* the client sent an https:// URL, and left TLS to us */
	bool intercepted;     /* a tunnel that holds plain HTTP, which is read */
	bool server_verified; /* the server has proved its name, so secrets may go to it */
	struct fetched_secrets *secrets;
	bool offers_http2; /* to its server */
	struct http2_session *http2;
	struct exchange *exchange;
	struct backlog backlogs[2]; /* by direction */
};

struct proxy {
	uv_loop_t *loop;
	const struct proxy_setup *setup;
	const struct proxy_parent *parent;
	TAILQ_HEAD(, connection) connections, waiting, ready;
	uv_prepare_t before_sleep;	    /* runs those that are ready */
	TAILQ_HEAD(, request_check) checks; /* those that wait */
	uint32_t last_check;
	size_t connection_count, terminated_count;
	uint64_t last_id;
	unsigned epoch;	       /* of the policy, ... */
	uint64_t confirmed_at; /* ... when the parent last looked */
	struct listener *listeners;
	struct names *names;
	int spare_pipe[2]; /* 0: none */
	size_t pipe_count;
	int spare_fd; /* given up to turn a client away when descriptors run out */
};

/* Whether we speak TLS with its server. */
static inline bool connection_uses_tls(const struct connection *connection) {
	return connection->terminated || connection->fetches_https;
}

struct connection *connection_create(struct proxy *proxy, int fd);
/* Another to the same destination, with a client in memory. NULL if there are too many. */
struct connection *connection_fork(struct connection *original);
/* Gives to the destination of from, here and in the parent. It has to ask for its own verdict. */
void connection_share(const struct connection *from, struct connection *to, enum share share);
void connection_move_server(struct connection *from, struct connection *to);

void connection_run(void *context); /* the connection */
/* For one connection to wake another: it runs before the loop next sleeps. */
void connection_run_soon(struct connection *connection);
/* Moves on to next, which has timeout_ms to finish; 0 for no limit. Returns true. */
bool connection_enter(struct connection *connection, phase *next, uint64_t timeout_ms);
/* For a phase that needs more from the client: reads, and closes if none will come. */
bool connection_read_more(struct connection *connection, size_t limit);

/* Asks the parent, and waits for the verdict. Returns true. */
bool connection_ask(struct connection *connection, struct request request,
		    verdict_handler *handler);
void connection_take_verdict(struct connection *connection, const struct reply *verdict, int fd);
/* The file that the parent gives for that request, or -1; and the text in one, or NULL. */
int connection_fetch_file(const struct connection *connection, enum request_kind kind);
const char *connection_fetch_pem(const struct connection *connection, struct arena *arena,
				 enum request_kind kind);
void connection_report_fault(const struct connection *connection, enum fault fault,
			     const char *reason);
/* Lets the client's connect() return, if it waits. code is 0 or an errno value. */
void connection_resume_client(struct connection *connection, int code);

void connection_drop_server(struct connection *connection);
/* Sends what is queued for the client, and closes without resetting it. */
bool connection_shutdown(struct connection *connection);
void connection_close(struct connection *connection, bool reset);
