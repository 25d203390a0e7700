/*
 * brokered.h: the first bytes of a connection that the broker redirected to the proxy.
 *
 * A command can forge them, which gains it nothing: they only ask for a destination.
 */
#pragma once

#include <netinet/in.h>
#include <stdint.h>

enum { PROCESS_NAME_SIZE = 16 };
enum { EVERY_TICKET = 0 }; /* to end all the connect() calls that wait */

struct brokered_header {
	struct in6_addr address; /* IPv4 is mapped; the unspecified address is "localhost" */
	uint32_t ticket;	 /* not 0: connect() is waiting for the outcome */
	uint16_t port;
	char process[PROCESS_NAME_SIZE + 2];
};
