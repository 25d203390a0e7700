/* tunnel.h: relaying bytes both ways. */
#pragma once

#include "proxy/connection.h"

/* Looks at the client's first bytes, unless the route has no host to judge. */
bool tunnel_begin(struct connection *connection);
bool tunnel_begin_opaque(struct connection *connection);
void tunnel_free(struct connection *connection);
