/* hello.c: a ClientHello that has not all arrived never names another server than the whole. */
#include "proxy/tls/hello.h"

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	struct hello whole;
	struct hello early;
	enum hello_result result = hello_parse(data, size, &whole);

	for (size_t cut = size / 2; cut < size; cut += 1 + size / 8) {
		enum hello_result so_far = hello_parse(data, cut, &early);

		require(so_far == HELLO_INCOMPLETE || so_far == result);
		require(so_far != HELLO_COMPLETE || strcmp(early.name.name, whole.name.name) == 0);
	}
	return 0;
}
