/* server.h: a server that speaks HTTP/2. */
#pragma once

#include "proxy/connection.h"

/*
 * Takes a server whose handshake chose HTTP/2, and puts one in its place that speaks HTTP/1.1.
 * False if there are too many connections.
 */
bool http2_adopt_server(struct connection *connection);
bool http2_has_server(const struct connection *connection);
/* Gives a lane without a server the one that its client's other lanes use, if there is one. */
void http2_share_server(struct connection *lane);
/* Streams come in batches, so one question to the parent serves many. False if it cannot here. */
bool http2_confirm_together(struct connection *lane);
/* If the client's connection has such a server, its lanes share that from now on. */
void http2_pass_server_to_lanes(struct connection *connection);
