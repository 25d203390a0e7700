/* host.h: hosts in their one normal spelling, and the entries that match them. */
#pragma once

#include <netinet/in.h>

#include "platform/base/arena.h"

struct host {
	char name[256]; /* an address is written out too, without brackets */
	bool is_address;
	struct in6_addr address; /* IPv4 is mapped */
};

/* Takes a name or an address, IPv6 with or without brackets. A malformed one is kept to show. */
bool host_parse(struct host *host, const char *text, size_t length);
void host_from_address(struct host *host, const struct in6_addr *address);
/* Takes HOST or HOST:PORT, IPv6 in brackets. Without a port, *port is left alone. */
bool host_parse_authority(struct host *host, uint16_t *port, const char *text, size_t length);
bool port_parse(const char *text, uint16_t *port);
/* HOST:PORT with brackets where needed; port 0 is left out. */
char *host_format(struct arena *arena, const struct host *host, uint16_t port);
/* "localhost" or a name below it. */
bool host_is_localhost(const struct host *host);

struct host_pattern {
	enum { HOST_EXACT, HOST_SUBDOMAINS, HOST_ANY, HOST_RANGE, HOST_WILDCARD } kind;
	struct host host;
	uint16_t port; /* 0: all */
	unsigned bits; /* of a range, out of 128 */
};

/* HOST, *.HOST or *, each with an optional :PORT, as the next two have it too. */
bool host_pattern_parse(struct host_pattern *pattern, const char *text);
/* ADDRESS/BITS */
bool host_pattern_parse_range(struct host_pattern *pattern, const char *text);
/* A name or an IPv4 address with stars anywhere. It is easily wider than meant: for denies only. */
bool host_pattern_parse_wildcard(struct host_pattern *pattern, const char *text);
/* Port 0 asks whether it matches on any port. */
bool host_pattern_matches(const struct host_pattern *pattern, const struct host *host,
			  uint16_t port);
