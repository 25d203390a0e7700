/* address.h: IP addresses, and those that a name must not lead to. IPv4 is always mapped. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

struct in6_addr address_mapped(in_addr_t network_order);
bool address_from_socket(struct in6_addr *address, const struct sockaddr *socket_address);
socklen_t address_to_socket(struct sockaddr_storage *socket_address, const struct in6_addr *address,
			    uint16_t port);
/* The IPv4 address that an IPv6 address carries, for the forms that gateways translate. */
bool address_embedded(const struct in6_addr *address, struct in6_addr *embedded);

struct address_range {
	struct in6_addr first;
	unsigned bits;
};

/* An address or a CIDR range. */
bool address_range_parse(struct address_range *range, const char *text);
bool address_range_holds(const struct address_range *range, const struct in6_addr *address);

bool address_is_loopback(const struct in6_addr *address);
/* Loopback or unspecified: a connection to it stays in its own network. */
bool address_is_local(const struct in6_addr *address);
/* As in "a loopback address", or NULL for an ordinary one. */
const char *address_class(const struct in6_addr *address);
