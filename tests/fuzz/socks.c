/* socks.c: a request is taken only once it is whole, and names a host in its normal spelling. */
#include "proxy/socks.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	struct destination request = {0};
	struct host again;
	size_t used = 0;

	if (socks_parse_request(data, size, &request, &used) != SOCKS_OK)
		return 0;
	require(used <= size);
	if (!request.malformed) {
		require(request.port != 0);
		require(host_parse(&again, request.host.name, strlen(request.host.name)));
		require(strcmp(again.name, request.host.name) == 0);
	}
	require(socks_parse_request(data, used - 1, &request, &used) == SOCKS_INCOMPLETE);
	return 0;
}
