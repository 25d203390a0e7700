/* dns_answers.c: the sandbox's name server. */
#include <arpa/nameser.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "platform/base/text.h"
#include "platform/net/address.h"
#include "proxy/dns.h"

static unsigned reports;

static bool only_test_names(UNUSED void *context, const struct host *host, bool report) {
	bool allowed = text_ends(host->name, ".test");

	reports += !allowed && report;
	return allowed;
}

static void write_query(struct buffer *query, const char *name, int type) {
	auto_arena struct arena arena = {0};
	strings labels = strings_split(&arena, name, ".");

	buffer_add(query, "id\1\0\0\1\0\0\0\0\0\0", NS_HFIXEDSZ);
	vec_each (label, &labels) {
		buffer_add_byte(query, (int)strlen(*label));
		buffer_add_text(query, *label);
	}
	buffer_add(query, (char[]){0, 0, (char)type, 0, ns_c_in}, 5);
}

struct result {
	int code, answers;
	struct in6_addr address;
};

static struct result send_query(struct names **names, const struct buffer *query, size_t size) {
	auto_buffer struct buffer reply = {0};
	auto_free unsigned char *exact = memcpy(xcalloc(1, size), query->data, size);
	in_addr_t last;

	assert_true(dns_answer(names, exact, size, only_test_names, NULL, &reply));
	assert_memory_equal(reply.data, "id", 2);
	memcpy(&last, reply.data + reply.length - sizeof(last), sizeof(last));
	return (struct result){reply.data[3] & 15, reply.data[7], address_mapped(last)};
}

static struct result look_up(struct names **names, const char *name, int type) {
	auto_buffer struct buffer query = {0};

	write_query(&query, name, type);
	return send_query(names, &query, query.length);
}

static void an_allowed_name_gets_a_stand_in_that_leads_back_to_it(UNUSED void **state) {
	struct names *names = NULL;
	struct result first = look_up(&names, "A.test", ns_t_a);
	struct result again = look_up(&names, "a.TEST", ns_t_a);
	struct result six = look_up(&names, "a.test", ns_t_aaaa);
	struct host host;

	assert_true(first.code == ns_r_noerror && first.answers == 1);
	assert_true(IN6_ARE_ADDR_EQUAL(&first.address, &again.address));
	assert_true(six.code == ns_r_noerror && six.answers == 0);
	assert_true(names_find(names, &first.address, &host));
	assert_string_equal(host.name, "a.test");

	first.address.s6_addr[15]++;
	assert_true(names_find(names, &first.address, &host) && host.is_address);
	free(names);
}

static void other_names_do_not_exist_and_are_reported_once(UNUSED void **state) {
	struct names *names = NULL;
	struct result local = look_up(&names, "app.localhost", ns_t_a);

	assert_true(address_is_loopback(&local.address));
	assert_int_equal(look_up(&names, "a.other", ns_t_a).code, ns_r_nxdomain);
	assert_int_equal(look_up(&names, "a.other", ns_t_aaaa).code, ns_r_nxdomain);
	assert_int_equal(look_up(&names, "a b.test", ns_t_a).code, ns_r_nxdomain);
	assert_int_equal(look_up(&names, "", ns_t_a).code, ns_r_nxdomain);
	assert_int_equal(reports, 1);
	assert_null(names);
}

static void a_cut_or_crooked_query_is_a_format_error(UNUSED void **state) {
	auto_buffer struct buffer query = {0};
	struct names *names = NULL;

	write_query(&query, "a-b.test", ns_t_a);
	for (size_t size = NS_HFIXEDSZ; size < query.length; size++)
		assert_int_equal(send_query(&names, &query, size).code, ns_r_formerr);
	query.data[NS_HFIXEDSZ + 2] = '.';
	assert_int_equal(send_query(&names, &query, query.length).code, ns_r_formerr);
	query.data[2] = ns_o_update << 3;
	assert_int_equal(send_query(&names, &query, query.length).code, ns_r_notimpl);
}

static void a_forgotten_stand_in_leads_nowhere(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	struct names *names = NULL;
	struct result first = look_up(&names, "first.test", ns_t_a);
	struct result last;
	struct host host;

	for (int i = 0; i < MAX_NAMES; i++) {
		assert_true(names_find(names, &first.address, &host));
		last = look_up(&names, arena_printf(&arena, "%d.test", i), ns_t_a);
	}
	assert_false(names_find(names, &first.address, &host));
	assert_true(names_find(names, &last.address, &host));
	assert_string_equal(host.name, "4095.test");
	free(names);
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_allowed_name_gets_a_stand_in_that_leads_back_to_it),
		cmocka_unit_test(other_names_do_not_exist_and_are_reported_once),
		cmocka_unit_test(a_cut_or_crooked_query_is_a_format_error),
		cmocka_unit_test(a_forgotten_stand_in_leads_nowhere),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
