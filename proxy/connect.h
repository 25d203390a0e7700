/* connect.h: a client of the proxy, for use inside the sandbox. */
#pragma once

#include "platform/base/error.h"

/* Joins stdin and stdout to a tunnel to HOST:PORT, until that ends. */
bool connect_through_proxy(const char *target, struct error *err);
