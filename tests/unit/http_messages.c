/* http_messages.c: the heads and bodies of HTTP messages. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "proxy/http/body.h"
#include "proxy/http/head.h"

#define POST "POST / HTTP/1.1\r\n"

static void a_head_ends_at_its_first_empty_line(UNUSED void **state) {
	static const char head[] = POST "A: 1\r\n\r\n";
	auto_buffer struct buffer input = {0};

	for (size_t i = 0; i < strlen(head); i++) {
		assert_int_equal(http_head_size(&input), 0);
		assert_true(http_may_be_request(&input));
		buffer_add_byte(&input, head[i]);
	}
	buffer_add_text(&input, "body\r\n\r\n");
	assert_int_equal(http_head_size(&input), strlen(head));
}

static void requests_state_their_framing_and_persistence(UNUSED void **state) {
	static const struct {
		const char *text;
		uint64_t length;
		enum http_framing framing;
		bool keep_alive, upgrade;
	} cases[] = {
		{POST "\r\n", 0, BODY_NONE, true},
		{POST "content-length:\t12 \r\n\r\n", 12, BODY_LENGTH, true},
		{POST "Transfer-Encoding: Chunked\r\nConnection: a, CLOSE\r\n\r\n", 0,
		 BODY_CHUNKED},
		{"GET / HTTP/1.0\r\n\r\n", 0, BODY_NONE},
		{"GET / HTTP/1.0\r\nProxy-Connection: Keep-Alive\r\n\r\n", 0, BODY_NONE, true},
		{POST "Connection: upgrade\r\nUpgrade: x\r\n\r\n", 0, BODY_NONE, true, true},
		{POST "Upgrade: x\r\n\r\n", 0, BODY_NONE, true},
	};
	auto_arena struct arena arena = {0};
	struct http_head head;

	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_null(
			http_parse_request(&arena, &head, cases[i].text, strlen(cases[i].text)));
		assert_int_equal(head.framing, cases[i].framing);
		assert_int_equal(head.length, cases[i].length);
		assert_int_equal(head.keep_alive, cases[i].keep_alive);
		assert_int_equal(head.upgrade, cases[i].upgrade);
	}
}

static void what_two_parsers_could_read_differently_is_refused(UNUSED void **state) {
	static const char *const cases[] = {
		"GET  / HTTP/1.1\r\n",
		"GET /\tHTTP/1.1\r\n",
		"GET / HTTP/1.1 \r\n",
		"GET / HTTP/1.\r\n",
		"GET /\r\n",
		"GET / HTTP/1.1\n",
		POST ": 1\r\n",
		POST "A\r\n",
		POST "A: 1\rB: 2\r\n",
		POST " A: 1\r\n",
		POST "Content-Length: \r\n",
		POST "Content-Length: 1, 1\r\n",
		POST "Content-Length: -1\r\n",
		POST "Content-Length: 0x1\r\n",
		POST "Content-Length: 18446744073709551617\r\n",
		POST "Content-Length: 1\r\ncontent-length: 1\r\n",
		POST "Transfer-Encoding: identity\r\n",
		POST "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n",
	};
	auto_arena struct arena arena = {0};
	struct http_head head;

	for (size_t i = 0; i < COUNT(cases); i++) {
		const char *text = arena_printf(&arena, "%s\r\n", cases[i]);

		if (http_parse_request(&arena, &head, text, strlen(text)) == NULL)
			fail_msg("accepted %s", text);
	}
}

static void status_and_method_decide_whether_a_response_has_a_body(UNUSED void **state) {
	static const struct {
		const char *text, *method;
		enum http_framing framing;
	} cases[] = {
		{"HTTP/1.1 200\r\n\r\n", "GET", BODY_UNTIL_CLOSE},
		{"HTTP/1.1 404 Not here\nContent-Length: 1\n\n", "GET", BODY_LENGTH},
		{"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n", "HEAD", BODY_NONE},
		{"HTTP/1.1 103 Hints\r\n\r\n", "GET", BODY_NONE},
		{"HTTP/1.1 304 \r\nTransfer-Encoding: chunked\r\n\r\n", "GET", BODY_NONE},
	};
	static const char *const malformed[] = {"\r\n\r\n", "HTTP/1.1\r\n\r\n",
						"HTTP/1.1 20\r\n\r\n", "HTTP/1.1 099 x\r\n\r\n"};
	auto_arena struct arena arena = {0};
	struct http_head head;

	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_null(http_parse_response(&arena, &head, cases[i].text, strlen(cases[i].text),
						cases[i].method));
		assert_int_equal(head.framing, cases[i].framing);
	}
	for (size_t i = 0; i < COUNT(malformed); i++)
		assert_non_null(http_parse_response(&arena, &head, malformed[i],
						    strlen(malformed[i]), "GET"));
}

static void connection_cannot_strip_the_framing(UNUSED void **state) {
	static const char text[] =
		POST "Connection: content-length, a\r\nA: 1\r\nB: 2\r\nKeep-Alive: 5\r\n"
		     "Content-Length: 3\r\n\r\n";
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer out = {0};
	struct http_head head;

	assert_null(http_parse_request(&arena, &head, text, strlen(text)));
	http_strip_hop(&arena, &head);
	http_write_head(&out, &head);
	assert_string_equal(out.data, POST "B: 2\r\nContent-Length: 3\r\n\r\n");
}

/* As "content|trailers|what is left", or how it failed. The text arrives step bytes at a time. */
static const char *decode(struct arena *arena, const struct http_head *head, const char *text,
			  size_t step) {
	auto_buffer struct buffer input = {0};
	auto_buffer struct buffer content = {0};
	struct http_body body = {0};

	http_body_start(&body, head);
	for (; *text != '\0'; text += strnlen(text, step)) {
		buffer_add(&input, text, strnlen(text, step));
		for (size_t size; (size = http_body_next(&body, &input)) > 0;
		     buffer_consume(&input, size))
			buffer_add(&content, input.data, size);
	}
	buffer_printf(&content, "|%s|%s", buffer_text(&body.trailers), buffer_text(&input));
	buffer_free(&body.trailers);
	if (body.malformed)
		return "malformed";
	return body.done ? buffer_copy(arena, &content) : "unfinished";
}

static void a_body_reads_the_same_however_it_is_cut(UNUSED void **state) {
	static const char *const cases[][2] = {
		{"2 ;a=b\r\nab\r\n00A\r\n0123456789\r\n0\r\nT: 1\r\n\r\nnext",
		 "ab0123456789|T: 1\r\n|next"},
		{"0\r\n\r\n", "||"},
		{"1\r\na\r\n0\r\n", "unfinished"},
		{"\r\n", "malformed"},
		{"0x1\r\n", "malformed"},
		{"-1\r\n", "malformed"},
		{" 1\r\n", "malformed"},
		{"1\na", "malformed"},
		{"1;a\rb\r\n", "malformed"},
		{"1\r\nab\r\n", "malformed"},
		{"10000000000000001\r\n", "malformed"},
		{"0\r\nGET / HTTP/1.1\r\n\r\n", "malformed"},
	};
	auto_arena struct arena arena = {0};
	struct http_head chunked = {.framing = BODY_CHUNKED};
	struct http_head counted = {.framing = BODY_LENGTH, .length = 3};

	for (size_t step = 1; step < 64; step++) {
		assert_string_equal(decode(&arena, &counted, "abcnext", step), "abc||next");
		for (size_t i = 0; i < COUNT(cases); i++)
			assert_string_equal(decode(&arena, &chunked, cases[i][0], step),
					    cases[i][1]);
	}
}

static void trailers_are_bounded(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};

	buffer_add_text(&text, "0\r\n");
	while (text.length < 20000)
		buffer_add_text(&text, "Trailer: value\r\n");
	assert_string_equal(
		decode(&arena, &(struct http_head){.framing = BODY_CHUNKED}, text.data, 999),
		"malformed");
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_head_ends_at_its_first_empty_line),
		cmocka_unit_test(requests_state_their_framing_and_persistence),
		cmocka_unit_test(what_two_parsers_could_read_differently_is_refused),
		cmocka_unit_test(status_and_method_decide_whether_a_response_has_a_body),
		cmocka_unit_test(connection_cannot_strip_the_framing),
		cmocka_unit_test(a_body_reads_the_same_however_it_is_cut),
		cmocka_unit_test(trailers_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
