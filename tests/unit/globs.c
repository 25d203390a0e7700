/* globs.c: path patterns, against text and against a disk. */
#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

#include "platform/base/buffer.h"
#include "platform/base/directory.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/walk.h"

static void a_pattern_covers_what_it_matches_and_all_below(UNUSED void **state) {
	static const struct {
		const char *pattern, *covered, *spared;
	} cases[] = {
		{"/a/*.pem", "/a/.pem /a/k.pem /a/k.pem/x", "/a /a/b/k.pem /a/k.pem2 /ab/k.pem"},
		{"/a/**/k", "/a/k /a/b/c/k /a/k/k/x", "/k /a/kk /a/b"},
		{"/**/a/**/b", "/a/b /x/a/a/y/b/z", "/b/a /a"},
		{"/?", "/a /é /🔑 /\xff", "/ /ab"},
		{"/[a-cé]", "/b /é", "/d /- /è"},
		{"/[!a]", "/b /!", "/a"},
		{"/[]a-]", "/] /- /a", "/b"},
		{"/a[b", "/a[b", "/ab"},
		{"/\\*", "/*", "/a"},
	};
	auto_arena struct arena arena = {0};

	for (size_t i = 0; i < COUNT(cases); i++) {
		strings covered = strings_split(&arena, cases[i].covered, " ");
		strings spared = strings_split(&arena, cases[i].spared, " ");

		vec_each (path, &covered)
			if (!glob_covers(cases[i].pattern, *path))
				fail_msg("%s spares %s", cases[i].pattern, *path);
		vec_each (path, &spared)
			if (glob_covers(cases[i].pattern, *path))
				fail_msg("%s covers %s", cases[i].pattern, *path);
	}
}

static void escaped_text_is_plain_and_ends_no_root(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	const char *odd = "/a[1]/*?\\";
	const char *escaped = glob_escape(&arena, odd);

	assert_false(glob_is_pattern(escaped));
	assert_true(glob_covers(escaped, odd));
	assert_string_equal(glob_root(&arena, path_join(&arena, escaped, "b*/c")), odd);
	assert_string_equal(glob_root(&arena, "/*/a"), "/");
}

static const char *random_text(struct arena *arena, unsigned *seed, const char *words, int most,
			       const char *separator) {
	strings choices = strings_split(arena, words, " ");
	strings chosen = {0};

	for (int left = 1 + rand_r(seed) % most; left > 0; left--)
		vec_push(arena, &chosen, choices.items[(size_t)rand_r(seed) % choices.count]);
	return strings_join(arena, &chosen, separator);
}

static void names_match_as_in_the_c_library(UNUSED void **state) {
	for (unsigned round = 0, seed = 1; round < 20000; round++) {
		auto_arena struct arena arena = {0};
		const char *pattern =
			random_text(&arena, &seed, "a b . * * ? [a-b] [!a] \\*", 5, "");
		const char *name = random_text(&arena, &seed, "a b . *", 5, "");

		if (glob_match_name(pattern, name) != (fnmatch(pattern, name, 0) == 0))
			fail_msg("%s against %s", pattern, name);
	}
}

static void many_stars_take_no_exponential_time(UNUSED void **state) {
	auto_buffer struct buffer pattern = {0};
	auto_buffer struct buffer path = {0};

	for (int i = 0; i < 60; i++) {
		buffer_add_text(&pattern, "/**/*a*a*a*a*a*a*a*a");
		buffer_add_text(&path, "/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/aaaaaaaaaaaaaaaa");
	}
	assert_true(glob_covers(pattern.data, path.data));
	buffer_add_text(&pattern, "b");
	assert_false(glob_covers(pattern.data, path.data));
}

enum { PATTERNS = 200 };

struct matches {
	struct arena arena;
	strings of[PATTERNS];
};

static void remember(const struct glob_match *match, void *context) {
	struct matches *matches = context;

	vec_push(&matches->arena, &matches->of[match->pattern],
		 arena_strdup(&matches->arena, match->path));
}

static void one_walk_finds_what_each_pattern_covers(UNUSED void **state) {
	struct matches matches = {0};
	struct arena *arena = &matches.arena;
	auto_free char *here = getcwd(NULL, 0);
	const char *top = path_join(arena, here, "glob[tree]");
	strings directories = {0};
	strings patterns = {0};
	unsigned seed = 1;

	for (int i = 0; i < 60; i++) {
		const char *path =
			path_join(arena, top, random_text(arena, &seed, "a b ab .a", 4, "/"));

		assert_true(make_directories(path, 0700));
		vec_push(arena, &directories, path);
	}
	for (int i = 0; i < PATTERNS; i++)
		vec_push(arena, &patterns,
			 arena_printf(arena, "%s/%s/%s", glob_escape(arena, top),
				      random_text(arena, &seed, "** ** a b * a* ? [.b]*", 3, "/"),
				      random_text(arena, &seed, "a b *", 2, "")));
	glob_walk(&patterns, NULL, remember, &matches);

	for (size_t i = 0; i < PATTERNS; i++) {
		if (text_ends(patterns.items[i], "/**")) /* an entry loses this ending first */
			continue;
		vec_each (directory, &directories) {
			bool found = false;

			vec_each (match, &matches.of[i])
				found |= path_within(*directory, *match);
			if (found != glob_covers(patterns.items[i], *directory))
				fail_msg("%s against %s", patterns.items[i], *directory);
		}
	}
	arena_free(arena);
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pattern_covers_what_it_matches_and_all_below),
		cmocka_unit_test(escaped_text_is_plain_and_ends_no_root),
		cmocka_unit_test(names_match_as_in_the_c_library),
		cmocka_unit_test(many_stars_take_no_exponential_time),
		cmocka_unit_test(one_walk_finds_what_each_pattern_covers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
