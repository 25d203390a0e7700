/*
 * check.h: having one request judged by the parent, whichever version of HTTP carries it.
 *
 * Every request that the worker reads passes here before any of it goes to a server.
 */
#pragma once

#include "platform/net/http_request.h"
#include "proxy/connection.h"
#include "proxy/http/head.h"

/* Our own answer to a request. */
struct rejection {
	int status;
	const char *text;
	const char *error;  /* the value of X-Proxy-Error, or NULL */
	const char *phrase; /* NULL: the status's usual one */
};

#define ERROR_BLOCKED "blocked-by-sandbox-runtime"
#define REJECTION_OF_HOST                                                                          \
	((struct rejection){403, "Connection blocked by network allowlist", "blocked-by-allowlist"})

enum check_state { CHECK_WAITING, CHECK_ALLOWED, CHECK_REFUSED };

/* Starts as zeros, and must stay in place until request_check_end(). */
struct request_check {
	enum check_state state;
	struct rejection rejection; /* the refusal has been reported already */

	/* The rest is private. */
	struct connection *connection;
	struct arena *arena;
	TAILQ_ENTRY(request_check) link;
	uint32_t number;
	bool watched; /* the parent wants to hear how it ends */
};

/*
 * Takes the request as the client sent it: method, target, and headers with the authority as
 * Host. Brings head->target to the form that is judged, which is the one to forward. The host is
 * judged again too. has_body: content may follow the head.
 *
 * The connection's phase runs again when CHECK_WAITING ends. That has no time limit, since a
 * person may be asked. The parent refuses what is past MAX_CHECKS.
 */
void request_check_begin(struct request_check *check, struct connection *connection,
			 struct arena *arena, struct http_head *head, bool has_body);
/* For a tunnel whose requests cannot be read. */
void request_check_tunnel(struct request_check *check, struct connection *connection,
			  struct arena *arena, enum request_defect defect);
/*
 * Takes each head of the response, and its trailers, before the client gets them: reports the
 * final status, and removes the headers that the settings strip.
 */
void request_check_response(struct request_check *check, struct http_head *response);
void strip_response_headers(const struct proxy_setup *setup, struct http_head *response);
/* Due once for each check, before its connection closes. Withdraws one that waits. */
void request_check_end(struct request_check *check);

void request_check_take_verdict(struct proxy *proxy, const struct reply *verdict);
