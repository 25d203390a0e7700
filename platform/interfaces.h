/* interfaces.h: this machine's network interfaces. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* Whether one has that address now. True if that cannot be found out. */
bool interfaces_have_address(const struct in6_addr *address);
