/* server.h: getting a client's server from the parent, and making it ready for use. */
#pragma once

#include "proxy/connection.h"

/* Has the destination judged, gets a server unless there is one, and calls respond. */
bool server_open(struct connection *connection, responder *respond);
/* The rest of that for a connection that has its server. */
bool server_use_if_allowed(struct connection *connection);
/* Starts TLS with the server of a tunnel that is now terminated, and responds again. */
bool server_secure(struct connection *connection);

/* For a server that would not speak HTTP/1.1: dials it again, and offers HTTP/2 as well. */
bool server_retry_with_http2(struct connection *connection, responder *respond);

/* Takes note of a later verdict that still allows the host. */
void server_confirm(struct connection *connection, const struct reply *verdict);
bool server_verdict_is_fresh(const struct connection *connection);

/* The proxy that a connection with via_upstream goes through. */
const struct upstream_proxy *server_upstream(const struct connection *connection);
