/* address.c: IP addresses, and those that a name must not lead to. */
#include "platform/net/address.h"

#include <string.h>

#include "platform/base/text.h"
#include "platform/net/host.h"

struct in6_addr address_mapped(in_addr_t network_order) {
	return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), network_order}};
}

bool address_from_socket(struct in6_addr *address, const struct sockaddr *socket_address) {
	const void *any = socket_address;

	if (socket_address != NULL && socket_address->sa_family == AF_INET)
		*address = address_mapped(((const struct sockaddr_in *)any)->sin_addr.s_addr);
	else if (socket_address != NULL && socket_address->sa_family == AF_INET6)
		*address = ((const struct sockaddr_in6 *)any)->sin6_addr;
	else
		return false;
	return true;
}

socklen_t address_to_socket(struct sockaddr_storage *socket_address, const struct in6_addr *address,
			    uint16_t port) {
	struct sockaddr_in four = {AF_INET, htons(port), {address->s6_addr32[3]}, {0}};
	struct sockaddr_in6 six = {AF_INET6, htons(port), 0, *address, 0};
	bool mapped = IN6_IS_ADDR_V4MAPPED(address);
	socklen_t size = mapped ? sizeof(four) : sizeof(six);

	memcpy(socket_address, mapped ? (void *)&four : (void *)&six, size);
	return size;
}

bool address_embedded(const struct in6_addr *address, struct in6_addr *embedded) {
	const uint32_t *words = address->s6_addr32;
	/* musl's IN6_IS_ADDR_V4COMPAT() misses those that end in 0 or 1, such as ::127.0.0.1. */
	bool compatible = words[0] == 0 && words[1] == 0 && words[2] == 0 && ntohl(words[3]) > 1;
	bool translated = words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff0000);
	bool nat64 = words[0] == htonl(0x64ff9b) && words[1] == 0 && words[2] == 0;
	bool six_to_four = address->s6_addr16[0] == htons(0x2002);
	in_addr_t four = words[3];

	if (six_to_four)
		memcpy(&four, address->s6_addr + 2, sizeof(four));
	*embedded = address_mapped(four);
	return compatible || translated || nat64 || six_to_four;
}

bool address_range_parse(struct address_range *range, const char *text) {
	const char *slash = strchrnul(text, '/');
	uint64_t width = memchr(text, ':', (size_t)(slash - text)) != NULL ? 128 : 32;
	uint64_t bits = width;
	struct host host;

	if (!host_parse(&host, text, (size_t)(slash - text)) || !host.is_address ||
	    (*slash == '/' && !text_number(slash + 1, width, &bits)))
		return false;
	*range = (struct address_range){host.address, (unsigned)(128 - width + bits)};
	return true;
}

bool address_range_holds(const struct address_range *range, const struct in6_addr *address) {
	unsigned whole = range->bits / 8;
	unsigned rest = range->bits % 8;

	return memcmp(&range->first, address, whole) == 0 &&
	       (rest == 0 ||
		(range->first.s6_addr[whole] ^ address->s6_addr[whole]) >> (8 - rest) == 0);
}

bool address_is_loopback(const struct in6_addr *address) {
	return IN6_IS_ADDR_LOOPBACK(address) ||
	       (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == 127);
}

bool address_is_local(const struct in6_addr *address) {
	return address_is_loopback(address) || IN6_IS_ADDR_UNSPECIFIED(address) ||
	       (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr32[3] == INADDR_ANY);
}

const char *address_class(const struct in6_addr *address) {
	static const struct {
		const char *range, *class;
	} classes[] = {
		{"0.0.0.0/8", "an unspecified address"},
		{"::", "an unspecified address"},
		{"169.254.0.0/16", "a link-local address"},
		{"fe80::/10", "a link-local address"},
		{"224.0.0.0/4", "a multicast address"},
		{"ff00::/8", "a multicast address"},
		{"255.255.255.255", "the broadcast address"},
		{"100.100.100.200", "a cloud metadata address"},
		{"168.63.129.16", "a cloud metadata address"},
		{"192.0.0.192", "a cloud metadata address"},
		{"fd00:ec2::/32", "a cloud metadata address"},
		{"fd20:ce::254", "a cloud metadata address"},
		{"fd00:c1::a9fe:a9fe", "a cloud metadata address"},
		{"fd00:42::42", "a cloud metadata address"},
	};
	/* Parsed once, since each connection comes here. */
	static _Thread_local struct address_range ranges[COUNT(classes)];

	if (address_is_loopback(address))
		return "a loopback address";
	for (size_t i = 0; i < COUNT(classes); i++) {
		if (ranges[i].bits == 0)
			address_range_parse(&ranges[i], classes[i].range);
		if (address_range_holds(&ranges[i], address))
			return classes[i].class;
	}
	return NULL;
}
