/* client.h: a client that speaks HTTP/2. */
#pragma once

#include "proxy/connection.h"

/* The phase after a TLS handshake that chose it. */
bool http2_begin(struct connection *connection);
