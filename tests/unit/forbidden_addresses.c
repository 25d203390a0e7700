/* forbidden_addresses.c: where an allowed name must not lead. Nothing is dialled. */
#include <ifaddrs.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "engine/policy/hosts.h"
#include "platform/base/text.h"
#include "platform/net/address.h"

static struct host host_of(const char *text) {
	struct host host;

	assert_true(host_parse(&host, text, strlen(text)));
	return host;
}

/* These two replace the C library's: this machine has 192.0.2.99, and no other address. */
int getifaddrs(struct ifaddrs **ifap) {
	static struct sockaddr_storage own;
	static struct ifaddrs addressed = {.ifa_addr = (struct sockaddr *)&own};
	static struct ifaddrs bare = {.ifa_next = &addressed};
	struct host host = host_of("192.0.2.99");

	address_to_socket(&own, &host.address, 0);
	*ifap = &bare;
	return 0;
}

void freeifaddrs(UNUSED struct ifaddrs *ifa) {
}

static void add(struct settings *settings, enum key_id list, const char *text) {
	struct entry *entry = arena_new(&settings->arena, struct entry);
	struct host_pattern *pattern = arena_new(&settings->arena, struct host_pattern);

	assert_true(list == KEY_SRT_DENIED_ADDRESSES || host_pattern_parse(pattern, text));
	*entry = (struct entry){.next = settings->first[list],
				.key = list,
				.list = list,
				.text = text,
				.host = pattern};
	settings->first[list] = entry;
}

static const char *class_for(const struct settings *settings, const char *name, const char *address,
			     uint16_t port) {
	struct host named = host_of(name);
	struct host resolved = host_of(address);

	return hosts_forbid_address(settings, &named, port, &resolved.address) ?: "none";
}

static void each_class_covers_its_addresses_and_their_embedded_forms(UNUSED void **state) {
	static const char *const cases[][2] = {
		{"a loopback address", "127.0.0.1 127.255.255.255 ::1 ::ffff:127.0.0.1 ::127.0.0.1 "
				       "::ffff:0:127.0.0.1 64:ff9b::127.0.0.1 2002:7f00:1::"},
		{"an unspecified address", "0.0.0.0 0.255.0.1 ::"},
		{"a link-local address",
		 "169.254.0.0 169.254.169.254 fe80::1 febf::1 64:ff9b::a9fe:a9fe"},
		{"a multicast address", "224.0.0.1 239.255.255.255 ff02::1"},
		{"the broadcast address", "255.255.255.255"},
		{"a cloud metadata address",
		 "100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 "
		 "fd20:ce::254 fd00:c1::a9fe:a9fe fd00:42::42 2002:a83f:8110::1"},
		{"a listed address", "198.51.100.77 64:ff9b::198.51.100.77"},
		{"one of this host's addresses", "192.0.2.99 2002:c000:263::"},
		{"a deny-listed address", "192.0.2.1 64:ff9b::192.0.2.1 2001:db8::1"},
		{"none", "10.0.0.1 172.16.0.1 192.168.1.1 100.100.100.201 128.0.0.0 169.255.0.0 "
			 "223.255.255.255 192.0.2.2 fd00::1 fec0::1 64:ff9b::10.0.0.1"},
	};
	struct settings settings = {0};

	add(&settings, KEY_ALLOWED_DOMAINS, "*");
	add(&settings, KEY_SRT_DENIED_ADDRESSES, "198.51.100.64/26");
	add(&settings, KEY_DENIED_DOMAINS, "192.0.2.1");
	add(&settings, KEY_DENIED_DOMAINS, "192.0.2.2:22");
	add(&settings, KEY_DENIED_DOMAINS, "[2001:db8::1]:443");
	for (size_t i = 0; i < COUNT(cases); i++) {
		strings addresses = strings_split(&settings.arena, cases[i][1], " ");

		vec_each (address, &addresses)
			if (!text_equal(class_for(&settings, "a.test", *address, 443), cases[i][0]))
				fail_msg("%s is not %s", *address, cases[i][0]);
	}
	arena_free(&settings.arena);
}

static void an_allowed_address_is_exempt_on_its_port_unless_denied(UNUSED void **state) {
	struct settings settings = {0};

	add(&settings, KEY_ALLOWED_DOMAINS, "127.0.0.1:4000");
	add(&settings, KEY_ALLOWED_DOMAINS, "192.0.2.99");
	add(&settings, KEY_DENIED_DOMAINS, "192.0.2.99:22");
	assert_string_equal(class_for(&settings, "a.test", "127.0.0.1", 4000), "none");
	assert_string_equal(class_for(&settings, "a.test", "127.0.0.1", 5432),
			    "a loopback address");
	assert_string_equal(class_for(&settings, "a.test", "::1", 4000), "a loopback address");
	assert_string_equal(class_for(&settings, "a.test", "192.0.2.99", 80), "none");
	assert_string_equal(class_for(&settings, "a.test", "192.0.2.99", 22),
			    "a deny-listed address");
	arena_free(&settings.arena);
}

static void localhost_leads_to_loopback_and_nowhere_else(UNUSED void **state) {
	struct settings settings = {0};

	assert_string_equal(class_for(&settings, "localhost", "::1", 80), "none");
	assert_string_equal(class_for(&settings, "app.localhost", "127.0.0.2", 80), "none");
	assert_string_equal(class_for(&settings, "app.localhost", "10.0.0.1", 80),
			    "a non-loopback address");
	assert_string_equal(class_for(&settings, "mylocalhost", "127.0.0.1", 80),
			    "a loopback address");
}

static void a_star_and_bypass_mode_admit_no_forbidden_address(UNUSED void **state) {
	static const char *const forbidden[] = {"169.254.169.254", "fd00:ec2::254",
						"64:ff9b::7f00:1", "192.0.2.99", "a.localhost"};
	struct settings settings = {.options = &(struct settings_options){0}, .mode = MODE_BYPASS};
	struct host_grants grants = {0};
	struct host ordinary = host_of("10.0.0.1");

	add(&settings, KEY_ALLOWED_DOMAINS, "*");
	assert_int_equal(hosts_judge(&settings, &grants, &ordinary, 80).decision, ALLOW);
	for (size_t i = 0; i < COUNT(forbidden); i++) {
		struct host host = host_of(forbidden[i]);

		assert_int_equal(hosts_judge(&settings, &grants, &host, 80).decision, ASK);
	}
	arena_free(&settings.arena);
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_class_covers_its_addresses_and_their_embedded_forms),
		cmocka_unit_test(an_allowed_address_is_exempt_on_its_port_unless_denied),
		cmocka_unit_test(localhost_leads_to_loopback_and_nowhere_else),
		cmocka_unit_test(a_star_and_bypass_mode_admit_no_forbidden_address),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
