/* host.c: hosts in their one normal spelling, and the entries that match them. */
#include "platform/net/host.h"

#include <arpa/inet.h>
#include <string.h>

#include "platform/base/text.h"
#include "platform/net/address.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789._-"

void host_from_address(struct host *host, const struct in6_addr *address) {
	host->is_address = true;
	host->address = *address;
	if (IN6_IS_ADDR_V4MAPPED(address))
		inet_ntop(AF_INET, &address->s6_addr32[3], host->name, sizeof(host->name));
	else
		inet_ntop(AF_INET6, address, host->name, sizeof(host->name));
}

static bool parse_ipv6(struct host *host, const char *text, size_t length) {
	char bare[INET6_ADDRSTRLEN] = "";
	struct in6_addr address;

	if (length >= sizeof(bare) ||
	    inet_pton(AF_INET6, memcpy(bare, text, length), &address) != 1)
		return false;
	host_from_address(host, &address);
	return true;
}

/* Not tolower(), which follows the locale. What cannot be shown becomes '?', valid nowhere. */
static char fold(char byte) {
	if (byte >= 'A' && byte <= 'Z')
		return (char)(byte - 'A' + 'a');
	if (byte < ' ' || byte > '~')
		return '?';
	return byte;
}

bool host_parse(struct host *host, const char *text, size_t length) {
	char *name = host->name;
	struct in_addr four;

	*host = (struct host){0};
	for (size_t i = 0; i < length && i < sizeof(host->name) - 1; i++)
		name[i] = fold(text[i]);
	if (length == 0 || length >= sizeof(host->name))
		return false;
	if (name[0] == '[')
		return length > 2 && name[length - 1] == ']' &&
		       parse_ipv6(host, name + 1, length - 2);
	if (strchr(name, ':') != NULL)
		return parse_ipv6(host, name, length);
	/* "a.." would otherwise pass a deny of "a", and some resolvers accept it. */
	if (strspn(name, NAME_BYTES) != length || name[0] == '.' || strstr(name, "..") != NULL)
		return false;
	if (name[length - 1] == '.')
		name[length - 1] = '\0';
	/* inet_aton() knows 127.1 and 0x7f000001, just as the resolver would. */
	if (inet_aton(name, &four) != 0) {
		struct in6_addr address = address_mapped(four.s_addr);

		host_from_address(host, &address);
	}
	return true;
}

bool port_parse(const char *text, uint16_t *port) {
	uint64_t number;

	if (text[0] == '0' || !text_number(text, UINT16_MAX, &number))
		return false;
	*port = (uint16_t)number;
	return true;
}

/* Returns the length of the part before the port, or SIZE_MAX if the port is bad. */
static size_t split_port(const char *text, size_t length, uint16_t *port) {
	const char *bracket = length > 0 && text[0] == '[' ? memchr(text, ']', length) : NULL;
	const char *from = bracket != NULL ? bracket : text;
	const char *colon = memchr(from, ':', length - (size_t)(from - text));
	char digits[6] = "";

	if (colon == NULL)
		return length;
	size_t count = length - (size_t)(colon - text) - 1;
	if (count >= sizeof(digits) || !port_parse(memcpy(digits, colon + 1, count), port))
		return SIZE_MAX;
	return (size_t)(colon - text);
}

bool host_parse_authority(struct host *host, uint16_t *port, const char *text, size_t length) {
	size_t host_length = split_port(text, length, port);

	return host_parse(host, text, host_length != SIZE_MAX ? host_length : length) &&
	       host_length != SIZE_MAX;
}

char *host_format(struct arena *arena, const struct host *host, uint16_t port) {
	bool brackets = host->is_address && !IN6_IS_ADDR_V4MAPPED(&host->address);
	char *name = arena_printf(arena, brackets ? "[%s]" : "%s", host->name);

	return port != 0 ? arena_printf(arena, "%s:%u", name, port) : name;
}

bool host_is_localhost(const struct host *host) {
	return text_equal(host->name, "localhost") || text_ends(host->name, ".localhost");
}

bool host_pattern_parse(struct host_pattern *pattern, const char *text) {
	*pattern = (struct host_pattern){.kind = HOST_EXACT};

	size_t length = split_port(text, strlen(text), &pattern->port);
	if (length == SIZE_MAX)
		return false;
	if (length == 1 && text[0] == '*') {
		pattern->kind = HOST_ANY;
		return true;
	}
	if (!text_starts(text, "*."))
		return host_parse(&pattern->host, text, length);
	pattern->kind = HOST_SUBDOMAINS;
	return host_parse(&pattern->host, text + 2, length - 2) && !pattern->host.is_address;
}

bool host_pattern_parse_range(struct host_pattern *pattern, const char *text) {
	auto_arena struct arena arena = {0};
	const char *slash = strchrnul(text, '/');
	struct address_range range;
	struct in_addr four;

	*pattern = (struct host_pattern){.kind = HOST_RANGE};
	size_t length = split_port(slash, strlen(slash), &pattern->port);
	const char *first = arena_strndup(&arena, text, (size_t)(slash - text));
	/* To inet_aton(), the 192.168 of "192.168/16" is 192.0.0.168. */
	if (*slash != '/' || length == SIZE_MAX ||
	    (strchr(first, ':') == NULL && inet_pton(AF_INET, first, &four) != 1) ||
	    !address_range_parse(&range, arena_strndup(&arena, text, strlen(first) + length)))
		return false;
	host_from_address(&pattern->host, &range.first);
	pattern->bits = range.bits;
	return true;
}

bool host_pattern_parse_wildcard(struct host_pattern *pattern, const char *text) {
	*pattern = (struct host_pattern){.kind = HOST_WILDCARD};

	size_t length = split_port(text, strlen(text), &pattern->port);
	char *name = pattern->host.name;
	if (length >= sizeof(pattern->host.name))
		return false;
	length -= length > 0 && text[length - 1] == '.';
	for (size_t i = 0; i < length; i++)
		name[i] = fold(text[i]);
	pattern->host.is_address = strspn(name, "0123456789.*") == length;
	return strchr(name, '*') != NULL && name[0] != '.' &&
	       strspn(name, NAME_BYTES "*") == length;
}

/* IPv4 is mapped into IPv6 here, but nobody means it by "::/0". */
static bool range_holds(const struct host_pattern *pattern, const struct host *host) {
	struct address_range range = {pattern->host.address, pattern->bits};

	return host->is_address && (range.bits >= 96 || !IN6_IS_ADDR_V4MAPPED(&host->address)) &&
	       address_range_holds(&range, &host->address);
}

bool host_pattern_matches(const struct host_pattern *pattern, const struct host *host,
			  uint16_t port) {
	if (pattern->port != 0 && port != 0 && pattern->port != port)
		return false;
	if (pattern->kind == HOST_RANGE)
		return range_holds(pattern, host);
	if (pattern->kind == HOST_WILDCARD)
		return (pattern->host.is_address || !host->is_address) &&
		       text_wildcard(pattern->host.name, host->name);
	if (pattern->kind != HOST_SUBDOMAINS)
		return pattern->kind == HOST_ANY || strcmp(pattern->host.name, host->name) == 0;

	size_t length = strlen(host->name);
	size_t tail = strlen(pattern->host.name);
	return !host->is_address && length > tail && host->name[length - tail - 1] == '.' &&
	       text_ends(host->name, pattern->host.name);
}
