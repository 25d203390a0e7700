/* socks.h: SOCKS5 CONNECT (RFC 1928). */
#pragma once

#include "proxy/connection.h"

enum socks_reply {
	SOCKS_INCOMPLETE = -1,
	SOCKS_OK = 0,
	SOCKS_FAILURE = 1,
	SOCKS_NOT_ALLOWED = 2,
	SOCKS_HOST_UNREACHABLE = 4,
	SOCKS_CONNECTION_REFUSED = 5,
	SOCKS_BAD_COMMAND = 7,
	SOCKS_BAD_ADDRESS_TYPE = 8,
};

/* On SOCKS_OK fills in the destination and sets *used. */
enum socks_reply socks_parse_request(const unsigned char *bytes, size_t size,
				     struct destination *to, size_t *used);

/* The first phase of a client that speaks SOCKS. */
bool socks_begin(struct connection *connection);
