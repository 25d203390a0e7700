/* tls_hellos.c: reading a TLS ClientHello. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "platform/base/buffer.h"
#include "proxy/tls/hello.h"

#define BYTES(text) text, sizeof(text) - 1
#define SERVER_NAME "\0\0\0\13\0\11\0\0\6A.test"
#define ONLY_HTTP2 "\0\20\0\5\0\3\2h2"
#define BOTH_HTTPS "\0\20\0\16\0\14\2h2\10http/1.1"
#define PADDING "\0\25\0\2\0\0"

/* Appends a hello with these extensions, in records of at most piece bytes. */
static void write_hello(struct buffer *out, const char *extensions, size_t size, size_t piece) {
	auto_buffer struct buffer message = {0};

	buffer_add(&message, (char[]){1, 0, 0, (char)(43 + size), 3, 3}, 6);
	buffer_add(&message, (char[32]){0}, 32);
	buffer_add(&message, (char[]){0, 0, 2, 0x13, 1, 1, 0, 0, (char)size}, 9);
	buffer_add(&message, extensions, size);
	while (message.length > 0) {
		size_t length = message.length < piece ? message.length : piece;

		buffer_add(out, (char[]){22, 3, 1, 0, (char)length}, 5);
		buffer_add(out, message.data, length);
		buffer_consume(&message, length);
	}
}

static enum hello_result parse(const char *bytes, size_t size, struct hello *hello) {
	return hello_parse((const unsigned char *)bytes, size, hello);
}

static enum hello_result parse_with(const char *extensions, size_t size, struct hello *hello) {
	auto_buffer struct buffer bytes = {0};

	write_hello(&bytes, extensions, size, 127);
	return parse(bytes.data, bytes.length, hello);
}

static void the_name_is_found_however_the_hello_is_cut(UNUSED void **state) {
	struct hello hello;

	for (size_t piece = 1; piece < 80; piece++) {
		auto_buffer struct buffer bytes = {0};

		write_hello(&bytes, BYTES(PADDING SERVER_NAME), piece);
		for (size_t size = 0; size < bytes.length; size++)
			assert_int_equal(parse(bytes.data, size, &hello), HELLO_INCOMPLETE);
		assert_int_equal(parse(bytes.data, bytes.length, &hello), HELLO_COMPLETE);
		assert_true(hello.has_name && !hello.name_malformed);
		assert_string_equal(hello.name.name, "a.test");
	}
}

static void only_a_list_of_protocols_can_rule_out_http1(UNUSED void **state) {
	struct hello hello;

	assert_int_equal(parse_with(BYTES(PADDING), &hello), HELLO_COMPLETE);
	assert_true(hello.speaks_http1 && !hello.has_name);
	assert_int_equal(parse_with(BYTES(BOTH_HTTPS), &hello), HELLO_COMPLETE);
	assert_true(hello.speaks_http1);
	assert_int_equal(parse_with(BYTES(ONLY_HTTP2), &hello), HELLO_COMPLETE);
	assert_false(hello.speaks_http1);
}

static void two_names_or_a_wrong_length_are_malformed(UNUSED void **state) {
	struct hello hello;

	assert_int_equal(parse_with(BYTES(SERVER_NAME SERVER_NAME), &hello), HELLO_MALFORMED);
	assert_int_equal(parse_with(BYTES("\0\0\0\12\0\10\0\0\1a\0\0\1b"), &hello),
			 HELLO_MALFORMED);
	for (size_t size = 1; size < sizeof(SERVER_NAME) - 1; size++)
		assert_int_equal(parse_with(SERVER_NAME, size, &hello), HELLO_MALFORMED);
	assert_int_equal(parse(BYTES("\26\3\1\0\1\1\27\3\1\0\0"), &hello), HELLO_MALFORMED);
}

static void an_endless_hello_is_malformed(UNUSED void **state) {
	auto_buffer struct buffer bytes = {0};
	struct hello hello;

	while (bytes.length < MAX_HELLO)
		buffer_add(&bytes, BYTES("\26\3\1\0\0"));
	assert_int_equal(parse(bytes.data, bytes.length, &hello), HELLO_MALFORMED);
}

static void other_protocols_are_told_by_their_first_bytes(UNUSED void **state) {
	struct hello hello;

	assert_int_equal(parse(BYTES("S"), &hello), HELLO_NOT_TLS);
	assert_int_equal(parse(BYTES("\26\0"), &hello), HELLO_NOT_TLS);
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_name_is_found_however_the_hello_is_cut),
		cmocka_unit_test(only_a_list_of_protocols_can_rule_out_http1),
		cmocka_unit_test(two_names_or_a_wrong_length_are_malformed),
		cmocka_unit_test(an_endless_hello_is_malformed),
		cmocka_unit_test(other_protocols_are_told_by_their_first_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
