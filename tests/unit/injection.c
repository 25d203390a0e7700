/* injection.c: the swapper, one request's rewrite, and AWS signatures. */
#include "engine/secrets/injection.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "platform/base/crypto.h"
#include "platform/base/text.h"
#include "proxy/inject/rewrite.h"
#include "proxy/inject/swap.h"

/* Two start alike, one lies inside another, and one is its own beginning again. */
static const struct swap samples[] = {
	{"fake_value_a", "1"},
	{"fake_value_ab", "a secret that is longer"},
	{"eyJ.fake_value_a.x", "fake_value_a"},
	{"eyeye", ""},
};

static swaps all_samples(struct arena *arena) {
	swaps all = {0};

	for (size_t i = 0; i < COUNT(samples); i++)
		vec_push(arena, &all, samples[i]);
	return all;
}

/* The plain way: at each place, the longest sentinel that stands there. */
static const char *model(struct arena *arena, const char *text) {
	auto_buffer struct buffer out = {0};

	while (*text != '\0') {
		const struct swap *best = NULL;

		for (const struct swap *swap = samples; swap < samples + COUNT(samples); swap++)
			if (text_starts(text, swap->sentinel) &&
			    (best == NULL || strlen(swap->sentinel) > strlen(best->sentinel)))
				best = swap;
		buffer_add(&out, best != NULL ? best->secret : text,
			   best != NULL ? strlen(best->secret) : 1);
		text += best != NULL ? strlen(best->sentinel) : 1;
	}
	return buffer_copy(arena, &out);
}

static const char *random_body(struct arena *arena, unsigned *seed) {
	static const char *const filler[] = {"f", "b", "ey", "e", " ", "fake_value_"};
	auto_buffer struct buffer body = {0};

	for (int i = 0; i < 6; i++) {
		const char *sentinel = samples[(size_t)rand_r(seed) % COUNT(samples)].sentinel;

		if (rand_r(seed) % 2 == 0)
			buffer_add_text(&body, filler[(size_t)rand_r(seed) % COUNT(filler)]);
		buffer_add(&body, sentinel, strlen(sentinel) - (rand_r(seed) % 3 == 0));
	}
	return buffer_copy(arena, &body);
}

static void a_body_swaps_alike_wherever_it_is_cut(UNUSED void **state) {
	for (unsigned round = 0, seed = 1; round < 40; round++) {
		auto_arena struct arena arena = {0};
		struct swapper swapper = {all_samples(&arena)};
		const char *body = random_body(&arena, &seed);
		const char *expected = model(&arena, body);
		size_t size = strlen(body);

		for (size_t first = 0; first <= size; first++) {
			for (size_t second = first; second <= size; second++) {
				auto_buffer struct buffer out = {0};

				swapper_feed(&swapper, body, first, false, &out);
				swapper_feed(&swapper, body + first, second - first, false, &out);
				assert_true(swapper.held.length < strlen(samples[2].sentinel));
				swapper_feed(&swapper, body + second, size - second, true, &out);
				assert_string_equal(buffer_text(&out), expected);
			}
		}
		buffer_free(&swapper.held);
	}
}

static void only_what_may_start_a_sentinel_is_held_back(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer out = {0};
	struct swapper swapper = {all_samples(&arena)};

	swapper_feed(&swapper, "a\0fake_value_ab\0fak", 19, false, &out);
	assert_int_equal(out.length, 26);
	assert_memory_equal(out.data, "a\0a secret that is longer\0", 26);
	swapper_feed(&swapper, "!", 1, false, &out);
	assert_string_equal(out.data + 26, "fak!");
	buffer_free(&swapper.held);
}

/* The keys of AWS's own test suite for Signature Version 4. */
static const struct masked_secret key_id = {"fake_value_id", "AKIDEXAMPLE", true};
static const struct masked_secret secret_key = {"fake_value_key",
						"wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY", true};
static const struct masked_secret lines = {"fake_value_lines", "a\nb", true};

static const char *sign(void *injection, struct arena *arena, const struct aws_key *key,
			const char *scope, const char *date, const char *hash) {
	return injection_sign(arena, injection, key, scope, date, hash);
}

/* The value of a header once a request has been rewritten, or why it is refused. */
static const char *rewritten(struct arena *arena, const char *start, const char *headers,
			     const char *body, const char *name) {
	const char *text = arena_printf(
		arena, "%s HTTP/1.1\r\nHost: example.amazonaws.com\r\n%s\r\n\r\n", start, headers);
	struct injection injection = {0};
	struct host host = {"example.amazonaws.com"};
	struct http_head head;
	const char *fault = http_parse_request(arena, &head, text, strlen(text));

	assert_null(fault);
	vec_push(arena, &injection.swaps, &key_id);
	vec_push(arena, &injection.swaps, &secret_key);
	vec_push(arena, &injection.swaps, &lines);
	vec_push(arena, &injection.aws_pairs, (struct aws_pair){&key_id, &secret_key});
	assert_int_equal(injection_select(arena, &injection, &host, false).swaps.count, 0);

	struct host_secrets secrets = injection_select(arena, &injection, &host, true);
	struct rewrite_services services = {&injection, .sign = sign};
	vec_each (swap, &secrets.swaps)
		assert_string_not_equal(swap->secret, secret_key.secret);

	struct rewrite *rewrite = rewrite_begin(&secrets, &services, &head, &fault);
	if (fault == NULL && rewrite_needs_body(rewrite))
		fault = rewrite_spool(rewrite, body, strlen(body), true);
	if (fault == NULL)
		fault = rewrite_finish_head(rewrite, &head);
	const char *result = arena_strdup(arena, fault ?: http_get(&head, name));
	rewrite_free(rewrite);
	return result;
}

static void headers_are_swapped(UNUSED void **state) {
	static const char *const rows[][2] = {
		{"X: a fake_value_id,fake_value_id", "a AKIDEXAMPLE,AKIDEXAMPLE"},
		{"X: basic  YTpmYWtlX3ZhbHVlX2lk", "Basic YTpBS0lERVhBTVBMRQ=="},
		{"X: Basic ZmFrZV92YWx1ZV9saW5lcw==", "Basic YQpi"},
		{"X: basic  YTpi", "basic  YTpi"},
		{"X: Basic ???", "Basic ???"},
		{"X: Basic =", "Basic ="},
		{"X:", ""},
		{"X: fake_value_lines", "a secret with a line break cannot go into a header"},
	};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(rows); i++)
		assert_string_equal(rewritten(&arena, "GET /", rows[i][0], "", "X"), rows[i][1]);
	assert_string_equal(rewritten(&arena, "PUT /", "Content-Length: 14", "fake_value_id!",
				      "Content-Length"),
			    "12");
}

static const char *signature_of(struct arena *arena, const char *start) {
	const char *value =
		rewritten(arena, start,
			  "X-Amz-Date: 20150830T123600Z\r\nAuthorization: AWS4-HMAC-SHA256 "
			  "Credential=fake_value_id/20150830/us-east-1/service/aws4_request,"
			  "SignedHeaders=host;x-amz-date,Signature=0",
			  "", "Authorization");

	assert_true(text_starts(value, "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/"
				       "service/aws4_request, SignedHeaders=host;x-amz-date, "));
	return strrchr(value, '=') + 1;
}

static void signatures_are_those_that_aws_publishes(UNUSED void **state) {
	static const char *const rows[][2] = {
		{"GET /", "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31"},
		{"POST /", "5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b"},
		{"GET /?Param2=value2&Param1=value1",
		 "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500"},
	};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(rows); i++)
		assert_string_equal(signature_of(&arena, rows[i][0]), rows[i][1]);
}

static void a_signature_follows_the_meaning_of_the_target(UNUSED void **state) {
	static const struct {
		const char *one, *other;
		bool same;
	} rows[] = {
		{"GET /", "GET //a/./..", true},
		{"GET /a/", "GET //a//", true},
		{"GET /a/", "GET /a", false},
		{"GET /?a=", "GET /?a", true},
		{"GET /?a=%2f%7E", "GET /?a=/~", true},
		{"GET /?a=+", "GET /?a=%20", true},
		{"GET /?a=%00b", "GET /?a=%00", false},
		{"GET /?a=%", "GET /?a=%25", true},
		{"GET /?a=2&a=1", "GET /?a=1&a=2", true},
	};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(rows); i++)
		assert_int_equal(text_equal(signature_of(&arena, rows[i].one),
					    signature_of(&arena, rows[i].other)),
				 rows[i].same);
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_body_swaps_alike_wherever_it_is_cut),
		cmocka_unit_test(only_what_may_start_a_sentinel_is_held_back),
		cmocka_unit_test(headers_are_swapped),
		cmocka_unit_test(signatures_are_those_that_aws_publishes),
		cmocka_unit_test(a_signature_follows_the_meaning_of_the_target),
	};
	struct error err;

	return crypto_load(&err) ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
