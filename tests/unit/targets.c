/* targets.c: what an answer about a host may cover. Nothing is looked up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "engine/session/target.h"

static struct question about(const char *host, uint16_t port) {
	return (struct question){QUESTION_HOST, .host = host, .port = port, .can_narrow = true};
}

static void a_domain_is_never_a_public_suffix(UNUSED void **state) {
	static const char *const cases[][2] = {{"a.b.example.test", "*.b.example.test"},
					       {"www.example.co.uk", "*.example.co.uk"},
					       {"example.co.uk", "none"},
					       {"example.github.io", "none"},
					       {"s3.amazonaws.com", "none"},
					       {"example.test", "none"},
					       {"intranet", "none"},
					       {"192.0.2.1", "none"}};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct question question = about(cases[i][0], 443);

		assert_string_equal(target_entry(&arena, &question, TARGET_DOMAIN) ?: "none",
				    cases[i][1]);
	}
}

static void an_entry_covers_no_more_than_it_names(UNUSED void **state) {
	static const struct {
		const char *entry, *host;
		uint16_t port;
		bool covers;
	} cases[] = {{"a.test", "a.test", 22, true},
		     {"a.test", "b.a.test", 22, false},
		     {"a.test:443", "a.test", 443, true},
		     {"a.test:443", "a.test", 22, false},
		     {"*.a.test", "b.a.test", 22, true},
		     {"*.a.test", "ba.test", 22, false},
		     {"[2001:db8::1]:443", "2001:db8::1", 443, true},
		     {"2001:db8::1:443", "2001:db8::1", 443, false}};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct question question = about(cases[i].host, cases[i].port);

		assert_int_equal(target_covers(cases[i].entry, &question), cases[i].covers);
	}
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_domain_is_never_a_public_suffix),
		cmocka_unit_test(an_entry_covers_no_more_than_it_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
