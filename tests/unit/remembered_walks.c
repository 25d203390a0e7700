/* remembered_walks.c: whatever happens to a tree, a remembered walk finds what a fresh one does. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/stamp.h"
#include "platform/walk.h"

enum { TREES = 8, PATTERNS = 6, CHANGES_AT_FIRST = 150, CHANGES_IN_A_ROUND = 25, ROUNDS = 2 };
enum { BALLAST = 1200 }; /* names that make a walk worth a memo, and threads */

struct tree {
	struct arena *arena;
	unsigned seed;
	const char *top, *state;
	strings patterns;
};

static const char *pick(struct tree *tree, const char *words, int most) {
	strings choices = strings_split(tree->arena, words, " ");
	strings chosen = {0};

	for (int left = 1 + rand_r(&tree->seed) % most; left > 0; left--)
		vec_push(tree->arena, &chosen,
			 choices.items[(size_t)rand_r(&tree->seed) % choices.count]);
	return strings_join(tree->arena, &chosen, "/");
}

static const char *pick_path(struct tree *tree) {
	return path_join(tree->arena, tree->top, pick(tree, "a b .a b.key", 4));
}

/* Many fail, as a rename of what is not there does. Each sets the mtime back, as a forger would. */
static void change(struct tree *tree) {
	const char *path = pick_path(tree);
	const char *other = pick_path(tree);
	const char *parent = path_parent(tree->arena, path);
	struct stat before = {0};

	stat(parent, &before);
	switch (rand_r(&tree->seed) % 10) {
	case 0:
		remove(path);
		break;
	case 1:
		rename(other, path);
		break;
	case 2:
		renameat2(AT_FDCWD, other, AT_FDCWD, path, RENAME_EXCHANGE);
		break;
	case 3:
		if (symlink(other, path) != 0)
			chmod(path, 0700);
		break;
	case 4:
		chmod(path, (mode_t)(rand_r(&tree->seed) % 4) << 7 | 0100);
		break;
	case 5:
	case 6:
		mknod(path, S_IFREG | 0600, 0);
		break;
	default:
		make_directories(path, 0700);
	}
	file_set_times(AT_FDCWD, parent, &before);
}

static struct tree plant(struct arena *arena, unsigned seed) {
	const char *top = arena_printf(arena, "%s/tree%u", path_current(arena), seed);
	const char *ballast = path_join(arena, top, "ballast/0");
	struct tree tree = {arena, seed, top, arena_printf(arena, "%s.state", top)};

	assert_true(make_directories(path_parent(arena, ballast), 0700) &&
		    make_directories(tree.state, 0700) && file_create_empty(ballast));
	for (int i = 1; i < BALLAST; i++)
		assert_int_equal(link(ballast, arena_printf(arena, "%s%d", ballast, i)), 0);
	for (int i = 0; i < CHANGES_AT_FIRST; i++)
		change(&tree);
	top = glob_escape(arena, top);
	vec_push(arena, &tree.patterns, path_join(arena, top, "**/*.key"));
	for (int i = 1; i < PATTERNS; i++)
		vec_push(arena, &tree.patterns,
			 path_join(arena, top, pick(&tree, "** ** a b ? .* *.key", 4)));
	return tree;
}

static void write_down(const struct glob_match *match, void *context) {
	buffer_printf(context, "%zu %s %o %d %d\n", match->pattern, match->path, match->type,
		      match->via_link, match->unlistable);
}

static void compare(const struct tree *tree) {
	auto_buffer struct buffer fresh = {0};
	auto_buffer struct buffer remembered = {0};

	assert_true(glob_walk(&tree->patterns, NULL, write_down, &fresh));
	assert_true(glob_walk(&tree->patterns, tree->state, write_down, &remembered));
	assert_string_equal(buffer_text(&fresh), buffer_text(&remembered));
}

/* Afterwards each tree has a memo of all its directories. */
static void settle(const struct tree *trees) {
	usleep(2100 * 1000);

	auto_close int first = directory_open(AT_FDCWD, trees->top);
	if (!directory_stamp(&(struct stamper){0}, first, &(struct directory_stamp){0}))
		skip(); /* nothing is remembered of this file system */
	for (const struct tree *tree = trees; tree < trees + TREES; tree++) {
		compare(tree);
		assert_int_equal(
			directory_names(tree->arena, path_join(tree->arena, tree->state, "scans"))
				.count,
			1);
	}
}

static void remembered_walks_equal_fresh_ones(UNUSED void **state) {
	auto_arena struct arena arena = {0};
	struct tree trees[TREES];

	for (unsigned i = 0; i < TREES; i++)
		trees[i] = plant(&arena, i + 1);
	for (int round = 0; round < ROUNDS; round++) {
		settle(trees);
		for (struct tree *tree = trees; tree < trees + TREES; tree++) {
			for (int i = 0; i < CHANGES_IN_A_ROUND; i++) {
				change(tree);
				compare(tree);
			}
			/* So that the next round saves what it has made of this round's memo. */
			chmod(path_join(&arena, tree->top, "ballast"), 0700);
		}
	}
}

int main(void) {
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(remembered_walks_equal_fresh_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
