/* host_entries.c: spelling hosts, matching entries, and choosing the upstream proxy. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "platform/base/text.h"
#include "platform/net/upstream.h"

static struct host host_of(const char *text) {
	struct host host;

	assert_true(host_parse(&host, text, strlen(text)));
	return host;
}

static void a_host_has_one_spelling(UNUSED void **state) {
	static const char *const cases[][2] = {
		{"API.Example.Test.", "api.example.test"},
		{"_a-b.test", "_a-b.test"},
		{"127.1", "127.0.0.1"},
		{"0x7f000001", "127.0.0.1"},
		{"2130706433", "127.0.0.1"},
		{"0177.0.0.1.", "127.0.0.1"},
		{"[::FFFF:7f00:1]", "127.0.0.1"},
		{"[2001:0DB8:0:0::7]", "2001:db8::7"},
		{"0:0::1", "::1"},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct host host = host_of(cases[i][0]);

		assert_string_equal(host.name, cases[i][1]);
	}
}

static void malformed_hosts_are_refused(UNUSED void **state) {
	static const char *const cases[] = {
		"",	".",	     ".a",   "a..",	      "a..b",	      "a b",
		"a/b",	"u@a",	     "a%00", "\xc3\xa4.test", "[fe80::1%lo]", "[]",
		"[::1", "[1.2.3.4]", "*"};
	char longest[256];
	struct host host;

	for (size_t i = 0; i < COUNT(cases); i++)
		if (host_parse(&host, cases[i], strlen(cases[i])))
			fail_msg("accepted \"%s\"", cases[i]);
	assert_false(host_parse(&host, "a\0.b", 4));
	assert_false(host_parse(&host, "::1\0", 4));
	memset(longest, 'a', sizeof(longest));
	assert_true(host_parse(&host, longest, 255));
	assert_false(host_parse(&host, longest, 256));
}

static void entries_match_what_they_say(UNUSED void **state) {
	static const struct {
		const char *entry, *host;
		uint16_t port;
		bool matches;
	} cases[] = {
		{"A.test.", "a.test", 1, true},
		{"a.test", "b.a.test", 1, false},
		{"*.a.test", "b.a.test", 1, true},
		{"*.a.test", "c.b.a.test", 1, true},
		{"*.a.test", "a.test", 1, false},
		{"*.a.test", "ba.test", 1, false},
		{"*.test", "a.test.other", 1, false},
		{"a.test:443", "a.test", 443, true},
		{"a.test:443", "a.test", 80, false},
		{"a.test:443", "a.test", 0, true},
		{"*:22", "192.0.2.7", 22, true},
		{"*:22", "a.test", 23, false},
		{"192.0.2.7", "::ffff:c000:207", 1, true},
		{"[2001:db8::7]:65535", "2001:DB8:0::7", 65535, true},
	};
	struct host_pattern pattern;

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct host host = host_of(cases[i].host);

		assert_true(host_pattern_parse(&pattern, cases[i].entry));
		if (host_pattern_matches(&pattern, &host, cases[i].port) != cases[i].matches)
			fail_msg("%s against %s", cases[i].entry, cases[i].host);
	}
}

static void other_forms_are_no_entries(UNUSED void **state) {
	static const char *const cases[] = {"https://a.test",
					    "a.test/x",
					    "u@a.test",
					    "10.0.0.0/8",
					    "a.*.test",
					    "*a.test",
					    "*.*",
					    "*.",
					    "*.0.2.7",
					    "a:",
					    "a:0",
					    "a:080",
					    "a:65536",
					    "a:+1",
					    ":80",
					    "[::1]x",
					    "::1"};
	struct host_pattern pattern;

	for (size_t i = 0; i < COUNT(cases); i++)
		if (host_pattern_parse(&pattern, cases[i]))
			fail_msg("accepted \"%s\"", cases[i]);
}

static void upstream_urls_give_host_port_and_credentials(UNUSED void **state) {
	static const struct {
		const char *url, *target, *authorization;
		bool tls;
	} cases[] = {
		{"p.test:3128", "p.test:3128"},
		{"http://p.test/", "p.test:80"},
		{"HTTPS://[::1]", "[::1]:443", NULL, true},
		{"http://a:b@c@p.test:1", "p.test:1", "Basic YTpiQGM="},
		{"http://a@p.test:1", "p.test:1", "Basic YTo="},
	};
	auto_arena struct arena arena = {0};
	struct upstream_proxy proxy;
	struct error err;

	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_true(upstream_parse(&arena, &proxy, cases[i].url, &err));
		assert_string_equal(host_format(&arena, &proxy.host, proxy.port), cases[i].target);
		assert_true(text_equal(proxy.authorization, cases[i].authorization));
		assert_int_equal(proxy.tls, cases[i].tls);
	}
	assert_false(upstream_parse(&arena, &proxy, "socks5://p.test", &err));
	assert_false(upstream_parse(&arena, &proxy, "http://", &err));
}

static void no_proxy_covers_names_below_and_ranges(UNUSED void **state) {
	static const struct {
		const char *entry, *host;
		bool direct;
	} cases[] = {
		{"*", "a.test", true},
		{"corp.test", "a.corp.test", true},
		{".corp.test", "corp.test", true},
		{"*.corp.test", "a.corp.test", true},
		{"corp.test", "mycorp.test", false},
		{"corp.test:443", "corp.test", true},
		{"corp.test:80", "corp.test", false},
		{"10.0.0.0/9", "10.127.0.1", true},
		{"10.0.0.0/9", "10.128.0.1", false},
		{"0.0.0.0/0", "fd00::1", false},
		{"fd00::/8", "fd12::1", true},
		{"fd00::1", "fd00::1", true},
		{"", "127.9.9.9", true},
		{"", "app.localhost", true},
		{"", "a.test", false},
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		const char *entries[] = {cases[i].entry, NULL};
		struct upstream upstream = {.for_tunnels.port = 1, .bypass = {entries, 1}};
		struct host host = host_of(cases[i].host);

		if ((upstream_choose(&upstream, &host, 443, false) == NULL) != cases[i].direct)
			fail_msg("%s against %s", cases[i].entry, cases[i].host);
	}
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_host_has_one_spelling),
		cmocka_unit_test(malformed_hosts_are_refused),
		cmocka_unit_test(entries_match_what_they_say),
		cmocka_unit_test(other_forms_are_no_entries),
		cmocka_unit_test(upstream_urls_give_host_port_and_credentials),
		cmocka_unit_test(no_proxy_covers_names_below_and_ranges),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
