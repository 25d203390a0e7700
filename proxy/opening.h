/* opening.h: a tunnel's first bytes, which settle whether it is relayed, read or refused. */
#pragma once

#include "proxy/connection.h"

/* Looks at the client's first bytes, unless the route has no host to judge. */
bool opening_begin(struct connection *connection);
