/* hosts.c: a host has one spelling, and the entry written for it matches it. */
#include "engine/settings/entry_host.h"
#include "platform/net/address.h"
#include "platform/net/host.h"
#include "tests/fuzz/fuzz.h"

static void check_host(struct arena *arena, const struct host *host, uint16_t port) {
	const char *entry = host_format(arena, host, port);
	struct host_pattern pattern;
	struct host again;
	uint16_t port_again = 0;

	require(host_parse_authority(&again, &port_again, entry, strlen(entry)));
	require(strcmp(again.name, host->name) == 0 && port_again == port);
	require(again.is_address == host->is_address);
	require(host_pattern_parse(&pattern, entry) && pattern.kind == HOST_EXACT);
	require(host_pattern_matches(&pattern, host, port));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	const char *text = fuzz_text(&arena, data, size);
	struct host_pattern pattern;
	struct address_range range;
	struct host host;
	uint16_t port = 0;
	uint16_t inner;

	if (host_parse_authority(&host, &port, (const char *)data, size))
		check_host(&arena, &host, port);
	if (host_parse(&host, (const char *)data, size))
		check_host(&arena, &host, 0);
	if (host_pattern_parse(&pattern, text) && pattern.kind != HOST_ANY)
		require(host_pattern_matches(&pattern, &pattern.host, pattern.port) ==
			(pattern.kind == HOST_EXACT));
	if (address_range_parse(&range, text))
		require(address_range_holds(&range, &range.first));
	if (port_pair_parse(text, &port, &inner))
		require(port != 0 && inner != 0);
	return 0;
}
