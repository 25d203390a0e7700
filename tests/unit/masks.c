/* masks.c: sentinels, patterns, tokens and the scrub. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "engine/secrets/mask.h"
#include "engine/secrets/scrub.h"
#include "platform/base/crypto.h"
#include "platform/base/jwt.h"
#include "proxy/inject/swap.h"

#define HEADER "eyJhbGciOiJub25lIn0" /* {"alg":"none"} */
#define CLAIMS "eyJzdWIiOiJhbm4ifQ"  /* {"sub":"ann"} */
#define TOKEN HEADER "." CLAIMS ".c2ln"

static const unsigned char key[SENTINEL_KEY_SIZE] = {1};
static const unsigned char other_key[SENTINEL_KEY_SIZE] = {2};

/* A file's text with <SECRET> where its sentinel stands, or the name of the result. */
static const char *masked(struct arena *arena, struct credential credential, const char *text) {
	static const char *const failures[] = {[MASK_NO_MATCH] = "no match",
					       [MASK_RAN_AWAY] = "ran away",
					       [MASK_GROUP_UNSET] = "group unset"};
	auto_buffer struct buffer shown = {0};
	auto_buffer struct buffer marked = {0};
	struct entry entry = {.path = "/file", .credential = &credential};
	masked_secrets made = {0};
	struct swapper marker = {0};
	enum mask_result result =
		mask_text(&(struct masker){arena, key, &entry, &made}, text, strlen(text), &shown);

	if (result != MASK_DONE)
		return failures[result];
	vec_each (swap, &made)
		vec_push(arena, &marker.swaps,
			 (struct swap){(*swap)->sentinel,
				       arena_printf(arena, "<%s>", (*swap)->secret)});
	swapper_feed(&marker, shown.data, shown.length, true, &marked);
	buffer_free(&marker.held);
	return buffer_copy(arena, &marked);
}

static void only_the_first_group_is_replaced(UNUSED void **state) {
	static const struct {
		const char *extract, *text, *expected;
		bool duplicates;
	} rows[] = {
		{NULL, "a\nb\n", "<a\nb>\n"},
		{NULL, "a\r\n", "<a>\r\n"},
		{NULL, "\n", "\n"},
		{"(\\w)=(\\w)(\\w)", "a=bc d=ef", "<a>=bc <d>=ef"},
		{"=(\\w*)", "a= b=é c=d", "a= b=é c=<d>"},
		{"(x*)", "éxé", "é<x>é"},
		{"=(.*)", "a=b\r\nc=d\r\n", "a=<b>\r\nc=<d>\r\n"},
		{"=(.)", "a=é", "a=<é>"},
		{"=(.)", "\xff=a", "\xff=<a>"},
		{"^(a)", "b\na", "no match"},
		{"(a)$", "a\n", "no match"},
		{"=(\\w*)", "a=", "no match"},
		{"=([\\w-.]+)", "a=b-c.d/e", "a=<b-c.d>/e"},
		{"=([.-\\d]+)", "a=1-2./", "a=<1-2.>/"},
		{"(?<name>[^]+?)\\u0021", "a\nb!", "<a\nb>!"},
		{"(a)|b", "a b", "group unset"},
		{"^((a+)+)$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", "ran away"},
		{"=(\\w+)", "xabcx =ab =abc abab", "x<abc>x =<ab> =<abc> <ab><ab>", true},
		{"=(\\w+)", "=aa aaa", "=<aa> <aa>a", true},
		{"=(\\w+)", "=value =x value", "=<value> =<x> <value>", true},
	};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(rows); i++) {
		struct credential credential = {.extract = rows[i].extract,
						.mask_duplicates = rows[i].duplicates};

		assert_string_equal(masked(&arena, credential, rows[i].text), rows[i].expected);
	}
}

static void a_pattern_that_is_slow_at_every_place_is_stopped(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	char *text = memset(arena_alloc(&arena, (1 << 20) + 1), 'a', 1 << 20);

	assert_string_equal(masked(&arena, (struct credential){.extract = "(a\\w*)\\s"}, text),
			    "ran away");
}

static const char *sentinel(struct arena *arena, const unsigned char *from, const char *name,
			    const char *secret) {
	auto_buffer struct buffer shown = {0};
	struct entry entry = {.name = name, .credential = &(struct credential){0}};

	mask_text(&(struct masker){arena, from, &entry, &(masked_secrets){0}}, secret,
		  strlen(secret), &shown);
	return buffer_copy(arena, &shown);
}

static void a_sentinel_lasts_as_long_as_its_key(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	const char *first = sentinel(&arena, key, "A", "secret");

	assert_string_equal(sentinel(&arena, key, "A", "secret"), first);
	assert_string_not_equal(sentinel(&arena, other_key, "A", "secret"), first);
	assert_string_not_equal(sentinel(&arena, key, "B", "secret"), first);
	for (int length = 1; length < 200; length++) {
		const char *made =
			sentinel(&arena, key, "A", arena_printf(&arena, "%*s", length, "!"));

		assert_int_equal(strspn(made, "abcdefghijklmnopqrstuvwxyz0123456789_-"),
				 length > 47 ? length : 47);
	}
}

static void tokens_are_told_from_other_text(UNUSED void **state) {
	static const struct {
		const char *text;
		bool token;
	} rows[] = {
		{TOKEN, true},
		{HEADER "." CLAIMS ".", true},
		{HEADER "." CLAIMS, false},
		{TOKEN ".more", false},
		{CLAIMS "." CLAIMS ".c2ln", false},
		{HEADER ".bm8.c2ln", false},
		{HEADER "..c2ln", false},
		{"..", false},
	};

	for (size_t i = 0; i < COUNT(rows); i++) {
		auto_json cJSON *claims = jwt_claims(rows[i].text);

		assert_int_equal(claims != NULL, rows[i].token);
	}
}

static void tokens_are_found_in_a_file(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	struct credential credential = {.jwt = true};

	assert_string_equal(masked(&arena, credential, "eyJa.b.c \"" TOKEN "\". " TOKEN ". eyJ"),
			    "eyJa.b.c \"<" TOKEN ">\". <" TOKEN ">. eyJ");
	credential.extract = "a=(\\S+)";
	assert_string_equal(masked(&arena, credential, "a=1 a=" TOKEN " b=" TOKEN),
			    "a=1 a=<" TOKEN "> b=" TOKEN);
	vec_push(&arena, &credential.claims, "absent");
	assert_string_equal(masked(&arena, credential, "a=" TOKEN), "no match");
	vec_push(&arena, &credential.claims, "sub");
	assert_string_equal(masked(&arena, credential, "a=" TOKEN), "a=<" TOKEN ">");
}

static void the_scrub_goes_by_name_and_by_shape(UNUSED void **state) {
	static const char *const rows[][3] = {
		{"GH_TOKEN", TOKEN, TOKEN},
		{"HTTPS_PROXY", "http://u:p@h/", "http://u:p@h/"},
		{"GIT_CONFIG_KEY_12", "a", "a"},
		{"GIT_CONFIG_KEY_X", "a", NULL},
		{"NPM_CONFIG_REGISTRY", "https://u:p@ss@h/@scope", "https://h/@scope"},
		{"PIP_INDEX_URL", "https://h/@scope", "https://h/@scope"},
		{"ANTHROPIC_API_KEY", "a", NULL},
		{"CLAUDE_CONFIG_DIR", "/a", NULL},
		{"smtp_Pass", "a", NULL},
		{"SSH_AUTH_SOCK", "/a", NULL},
		{"PASSAGE", "a", "a"},
		{"MONKEY", "", ""},
		{"A", "see http://h:80/a@b and redis://:p@h", NULL},
		{"A", "ssh://git@h:22/a", "ssh://git@h:22/a"},
		{"A", "-----BEGIN EC PRIVATE KEY-----", NULL},
		{"A", "-----BEGIN CERTIFICATE-----", "-----BEGIN CERTIFICATE-----"},
		{"A", "Bearer " TOKEN, NULL},
		{"A", "eyJa.b.c", "eyJa.b.c"},
	};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(rows); i++)
		assert_string_equal(scrub_value(&arena, rows[i][0], rows[i][1]) ?: "removed",
				    rows[i][2] ?: "removed");
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_first_group_is_replaced),
		cmocka_unit_test(a_pattern_that_is_slow_at_every_place_is_stopped),
		cmocka_unit_test(a_sentinel_lasts_as_long_as_its_key),
		cmocka_unit_test(tokens_are_told_from_other_text),
		cmocka_unit_test(tokens_are_found_in_a_file),
		cmocka_unit_test(the_scrub_goes_by_name_and_by_shape),
	};
	struct error err;

	return crypto_load(&err) ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_FAILURE;
}
