/* dns.c: only an allowed name gets a stand-in address, which leads back to that name. */
#include "proxy/dns.h"

#include <arpa/nameser.h>

#include "platform/net/address.h"
#include "tests/fuzz/fuzz.h"

static bool allow_some(void *context, const struct host *host, UNUSED bool report) {
	if (host->name[0] == 'x')
		return false;
	*(struct host *)context = *host;
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	static struct names *names; /* kept, so that it fills and wraps round */
	auto_buffer struct buffer reply = {0};
	struct host allowed = {0};
	struct host found;
	in_addr_t four;

	if (!dns_answer(&names, data, size, allow_some, &allowed, &reply))
		return 0;
	require(reply.length >= NS_HFIXEDSZ && reply.length <= NS_PACKETSZ);
	require(memcmp(reply.data, data, 2) == 0);
	if (reply.data[7] == 0) /* the number of answers */
		return 0;

	memcpy(&four, reply.data + reply.length - sizeof(four), sizeof(four));
	struct in6_addr address = address_mapped(four);
	require(address_is_loopback(&address) ||
		(names_find(names, &address, &found) && strcmp(found.name, allowed.name) == 0));
	return 0;
}
