/* socks_requests.c: reading a SOCKS5 request. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "proxy/socks.h"

#define BYTES(text) (const unsigned char *)(text), sizeof(text) - 1

static void a_request_is_incomplete_until_its_last_byte(UNUSED void **state) {
	static const struct {
		const unsigned char *bytes;
		size_t size;
		const char *host;
	} cases[] = {
		{BYTES("\5\1\0\1\300\0\2\7\1\273"), "192.0.2.7"},
		{BYTES("\5\1\0\3\6A.test\1\273"), "a.test"},
		{BYTES("\5\1\0\3\3::1\1\273"), "::1"},
		{BYTES("\5\1\0\4\375\0\0\0\0\0\0\0\0\0\0\0\0\0\0\5\1\273"), "fd00::5"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct destination request = {0};
		size_t used = 0;

		for (size_t size = 0; size < cases[i].size; size++)
			assert_int_equal(socks_parse_request(cases[i].bytes, size, &request, &used),
					 SOCKS_INCOMPLETE);
		assert_int_equal(
			socks_parse_request(cases[i].bytes, cases[i].size + 1, &request, &used),
			SOCKS_OK);
		assert_int_equal(used, cases[i].size);
		assert_string_equal(request.host.name, cases[i].host);
		assert_int_equal(request.port, 443);
		assert_false(request.malformed);
	}
}

static void each_fault_has_its_reply(UNUSED void **state) {
	struct destination request = {0};
	size_t used;

	assert_int_equal(socks_parse_request(BYTES("\4"), &request, &used), SOCKS_FAILURE);
	assert_int_equal(socks_parse_request(BYTES("\5\1\0\2\0"), &request, &used),
			 SOCKS_BAD_ADDRESS_TYPE);
	assert_int_equal(socks_parse_request(BYTES("\5\3\0\3\1a\0\1"), &request, &used),
			 SOCKS_BAD_COMMAND);
	assert_int_equal(socks_parse_request(BYTES("\5\1\0\3\3a\0b\0\1"), &request, &used),
			 SOCKS_OK);
	assert_true(request.malformed);
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_request_is_incomplete_until_its_last_byte),
		cmocka_unit_test(each_fault_has_its_reply),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
