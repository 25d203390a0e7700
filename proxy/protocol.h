/*
 * protocol.h: all that passes between the proxy's worker and its parent, "cordon run".
 *
 * The worker parses what the command and its servers send, so it may be taken over. It holds
 * nothing but what the parent hands it, and the parent believes nothing that it says.
 */
#pragma once

#include "platform/base/codec.h"
#include "platform/base/crypto.h"
#include "platform/brokered.h"
#include "platform/net/upstream.h"

#define WORKER_NAME "cordon-proxy"

enum { MAX_CONNECTIONS = 16384 };
enum { MAX_HELD_CLOSES = 16 }; /* that the worker has yet to tell of */
enum { MAX_CHECKS = 1024 };    /* requests that wait for a person, or for their status */

/* The worker's descriptors. */
enum {
	WORKER_CHANNEL, /* requests go out; verdicts and orders come in */
	WORKER_ANSWERS, /* answers to the requests that it waits for */
	WORKER_STDERR,	/* read only once it has died */
	WORKER_SETUP,	/* brings a struct proxy_setup; closed once it is confined */
	WORKER_FDS,
};

struct proxy_setup {
	struct upstream_proxy for_tunnels, for_plain_http;
	bool custom_http, custom_socks; /* that listener leads to the user's own proxy, untouched */
	unsigned max_terminated, handshake_timeout_ms;
	bool exact_host; /* a request must name its connection's host and port to the letter */
	bool normalize_paths;
	const char *stripped_headers; /* of responses, separated by spaces; or NULL */
	const char *roots; /* PEM, to verify servers with; NULL if there will be no TLS */
};

/* A host and port, as a client named them. */
struct destination {
	struct host host;
	uint16_t port; /* 0: only a name is being looked up */
	bool malformed;
	bool allowed_once; /* the parent's note: a person allowed this very connection */
	char process[PROCESS_NAME_SIZE]; /* empty if unknown */
};

/* Each is listed with its fields. id is the worker's number for one client. */
enum request_kind {
	/* A REPLY_VERDICT follows on the channel: maybe much later, since a person may be asked. */
	REQUEST_CONNECT, /* id, number: enum route, text: host, port, flag: malformed, process */
	REQUEST_CONFIRM, /* id: may another request use its server? */
	REQUEST_SERVER_NAME, /* id, text: the other name in its TLS hello, flag: malformed */

	/* A REPLY_VERDICT follows at once, on WORKER_ANSWERS. */
	REQUEST_LOOKUP,	     /* text: name, flag: make a refusal known */
	REQUEST_CERTIFICATE, /* id; gives a file that holds a certificate and its key, as PEM */
	REQUEST_SECRETS,     /* id; gives a file that holds a struct host_secrets */
	REQUEST_SIGNATURE,   /* id, number: key, text: scope, date, hash; gives text */
	REQUEST_SPOOL,	     /* id; gives an empty file to keep a body in */

	/* Nothing follows. */
	REQUEST_RESUME,	  /* number: the ticket of a connect() that waits, port: its errno */
	REQUEST_PROGRESS, /* id, sent, received */
	REQUEST_CLOSE,	  /* id, sent, received: its server is closed; flag: the client too */
	REQUEST_FAULT,	  /* id, number: enum fault, text */
	REQUEST_OVERLOAD, /* flag: for want of descriptors, not past MAX_CONNECTIONS */
	REQUEST_SHARE,	  /* id, sent: another id, whose destination it takes; number: enum share */

	REQUEST_ROOTS, /* answered at once; gives a file that holds the trusted roots, as PEM */

	/* About one HTTP request, which number tells from the client's others. */
	REQUEST_PATH, /* text: the start of a path that the next REQUEST_CHECK has no room for */
	/* A REPLY_CHECK follows. */
	REQUEST_CHECK, /* id, number, method, text: path, flag: traits, port: defect */
	/* For one that waits or is watched. */
	REQUEST_STATUS, /* id, number, port: the response's status, or 0 */
	REQUEST_KINDS,
};

/* The streams of HTTP/2 each count as a client, and may use one server together. */
enum share { SHARE_DESTINATION, SHARE_SERVER, SHARE_HAND_OVER, SHARES };

enum route {
	ROUTE_TUNNEL,
	ROUTE_PLAIN_HTTP, /* an upstream proxy gets requests, not a tunnel */
	/* These lead to a port that the user chose, so no host is judged. */
	ROUTE_CUSTOM_HTTP,
	ROUTE_CUSTOM_SOCKS,
	ROUTE_PUBLISHED, /* the client is outside, and port is the command's */
	ROUTES,
};

static inline bool route_is_judged(enum route route) {
	return route == ROUTE_TUNNEL || route == ROUTE_PLAIN_HTTP;
}

enum fault {
	FAULT_REQUEST, /* one request is refused, on a connection that was allowed */
	FAULT_UPSTREAM,
	FAULT_TLS,
	FAULT_OTHER,
	FAULTS,
};

/* Of one size, and with no pointer, enum or bool: any bytes are a value that can be checked. */
struct request {
	uint64_t id;
	uint64_t sent, received;
	uint32_t kind, number;
	uint16_t port, flag;
	char process[PROCESS_NAME_SIZE];
	char method[24], text[256];
	char date[32], hash[2 * DIGEST_SIZE + 4];
};

enum reply_kind {
	REPLY_VERDICT, /* for REQUEST_CONNECT, with the connected socket */
	REPLY_CHECK,   /* number; for a refusal, code: its status */
	ORDER_LISTEN,  /* listener, port, text: host; with the socket */
	ORDER_SERVE,   /* port: a published one of the command's; with a client of it */
	ORDER_RESET,   /* id: its host is no longer allowed */
	ORDER_REPORT,  /* send REQUEST_PROGRESS now, and number ms after bytes move */
	ORDER_FINISH,  /* the command has ended: pass on what it sent, then exit */
};

enum outcome {
	OUTCOME_ALLOWED,
	OUTCOME_REFUSED,
	OUTCOME_ADDRESS_REFUSED,
	OUTCOME_FAILED,
	OUTCOME_REQUEST_REFUSED,
	OUTCOME_AMBIGUOUS, /* these two only in a REPLY_CHECK */
};

enum listener_kind {
	LISTENER_HTTP,
	LISTENER_SOCKS,
	LISTENER_BROKERED,
	LISTENER_DNS,
	LISTENER_HOST_PORT, /* each client wants that host and port */
};

/* What the worker is to do with a connection that is allowed. */
struct handling {
	bool terminate, has_secrets;
	bool check_each; /* every request that is read needs a verdict */
	bool has_rules;	 /* and what cannot be read needs one too */
	bool tls_only;	 /* a tunnel must be an HTTP proxy's, and hold HTTPS */
};

/* Without padding, which would show the worker some of the parent's memory. */
struct reply {
	enum reply_kind kind;
	enum outcome outcome;
	uint64_t id;
	int code;	/* an errno value, for OUTCOME_FAILED */
	unsigned epoch; /* changes whenever the policy may have */
	enum listener_kind listener;
	uint32_t number;
	uint16_t port;
	struct handling handling;
	bool via_upstream;
	bool via_socket; /* that upstream is not the setup's: it has no TLS and no password */

	bool watched;	/* an allowed request's status is wanted */
	char text[262]; /* unless allowed: why not */
};
_Static_assert(sizeof(struct reply) == 42 + 262, "struct reply has padding");

#define REASON_OPAQUE "refuseOpaqueTunnels is set, and the tunnel would not be read"

/* How every sentinel starts, except a whole token's. */
#define SENTINEL_PREFIX "fake_value_"

struct swap {
	const char *sentinel, *secret;
};
typedef VEC(struct swap) swaps;

/* The parts of an AWS key that travel in a request anyway. The parent signs with the rest. */
struct aws_key {
	uint32_t number;
	struct swap id;
	const char *session_token; /* or NULL */
};

/* What one host may have. */
struct host_secrets {
	swaps swaps;
	VEC(struct aws_key) aws_keys;
	bool pass_streaming, pass_presigned, pass_sigv4a;
};

/* For codec_pack() and codec_unpack(). Such files go only from the parent to the worker. */
void code_proxy_setup(struct codec *codec, void *value);
void code_host_secrets(struct codec *codec, void *value);
void code_pem(struct codec *codec, void *value);
