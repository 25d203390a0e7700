/* dns.c: the sandbox's name server. */
#include "proxy/dns.h"

#include <arpa/nameser.h>
#include <string.h>

#include "platform/base/text.h"

/* 198.19.128.1, in a range that is set aside for benchmarks and routed nowhere. */
static const uint32_t FIRST_STAND_IN = 0xc6138001;
enum { STAND_INS = 7 * MAX_NAMES }; /* so an address rests long before another name gets it */

struct names {
	uint64_t issued;
	struct {
		uint32_t address;
		char name[256];
	} slots[MAX_NAMES];
};

static uint32_t stand_in_for(struct names **table, const char *name) {
	if (*table == NULL)
		*table = xcalloc(1, sizeof(**table));

	struct names *names = *table;
	for (size_t i = 0; i < MAX_NAMES && i < names->issued; i++)
		if (strcmp(names->slots[i].name, name) == 0)
			return names->slots[i].address;

	size_t slot = names->issued % MAX_NAMES;
	names->slots[slot].address = FIRST_STAND_IN + (uint32_t)(names->issued++ % STAND_INS);
	text_copy(names->slots[slot].name, sizeof(names->slots[slot].name), name);
	return names->slots[slot].address;
}

bool names_find(const struct names *names, const struct in6_addr *address, struct host *host) {
	uint32_t four = ntohl(address->s6_addr32[3]);
	uint32_t number = four - FIRST_STAND_IN;

	host_from_address(host, address);
	if (names == NULL || !IN6_IS_ADDR_V4MAPPED(address) || number >= STAND_INS ||
	    number >= names->issued)
		return true;

	const char *name = names->slots[number % MAX_NAMES].name;
	return names->slots[number % MAX_NAMES].address == four &&
	       host_parse(host, name, strlen(name));
}

/* Returns where the question ends, or 0. A question has nothing to point back to. */
static size_t read_question(const unsigned char *query, size_t size, struct buffer *name) {
	size_t at = NS_HFIXEDSZ;

	while (at < size && query[at] != 0) {
		size_t length = query[at++];

		if (length > NS_MAXLABEL || length > size - at ||
		    name->length + length > NS_MAXCDNAME || memchr(query + at, '.', length) != NULL)
			return 0;
		if (name->length > 0)
			buffer_add_byte(name, '.');
		buffer_add(name, query + at, length);
		at += length;
	}
	at += 1 + NS_QFIXEDSZ;
	return at <= size ? at : 0;
}

enum { IS_REPLY = 0x80, OPCODE = 0x78, AUTHORITATIVE = 0x04, RECURSE = 0x01, CAN_RECURSE = 0x80 };

/* Repeats the question, if end says where one ends, and answers it unless address is 0. */
static void write_reply(struct buffer *reply, const unsigned char *query, size_t end, ns_rcode code,
			uint32_t address) {
	unsigned char header[NS_HFIXEDSZ] = {query[0], query[1]};

	header[2] = IS_REPLY | AUTHORITATIVE | (query[2] & (OPCODE | RECURSE));
	header[3] = CAN_RECURSE | (unsigned char)code;
	header[5] = end > 0;
	header[7] = address != 0;
	buffer_add(reply, header, sizeof(header));
	if (end > 0)
		buffer_add(reply, query + NS_HFIXEDSZ, end - NS_HFIXEDSZ);
	if (address != 0) {
		/* The question's name, type A, class IN, 30 seconds to live, 4 bytes. */
		buffer_add(reply, "\xc0\x0c\0\1\0\1\0\0\0\x1e\0\4", 12);
		buffer_add(reply, &(uint32_t){htonl(address)}, sizeof(address));
	}
}

bool dns_answer(struct names **names, const unsigned char *query, size_t size, name_judge *judge,
		void *context, struct buffer *reply) {
	auto_buffer struct buffer name = {0};
	struct host host;

	if (size < NS_HFIXEDSZ || (query[2] & IS_REPLY))
		return false;
	size_t end = query[4] == 0 && query[5] == 1 ? read_question(query, size, &name) : 0;
	if (end == 0 || (query[2] & OPCODE)) {
		write_reply(reply, query, end, query[2] & OPCODE ? ns_r_notimpl : ns_r_formerr, 0);
		return true;
	}

	bool wants_ipv4 = memcmp(query + end - NS_QFIXEDSZ, "\0\1\0\1", NS_QFIXEDSZ) == 0;
	bool valid = host_parse(&host, buffer_text(&name), name.length) && !host.is_address;
	bool exists = valid && (host_is_localhost(&host) || judge(context, &host, wants_ipv4));
	uint32_t address = 0;

	if (exists && wants_ipv4)
		address =
			host_is_localhost(&host) ? INADDR_LOOPBACK : stand_in_for(names, host.name);
	write_reply(reply, query, end, exists ? ns_r_noerror : ns_r_nxdomain, address);
	return true;
}
