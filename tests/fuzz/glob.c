/* glob.c: a pattern and a path, a line each. Escaping makes any path a pattern for just itself. */
#include "platform/base/glob.h"

#include "platform/base/text.h"
#include "tests/fuzz/fuzz.h"

static const char *rooted(struct arena *arena, const char *line) {
	strings names = strings_split(arena, line, "/");

	return arena_printf(arena, "/%s", strings_join(arena, &names, "/"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
	auto_arena struct arena arena = {0};
	strings lines = strings_split(&arena, fuzz_text(&arena, data, size), "\n");

	if (lines.count != 2)
		return 0;
	const char *pattern = rooted(&arena, lines.items[0]);
	const char *path = rooted(&arena, lines.items[1]);
	const char *escaped = glob_escape(&arena, path);

	require(text_equal(glob_unescape(&arena, escaped), path));
	require(glob_covers(escaped, path));
	require(glob_root(&arena, pattern)[0] == '/');
	if (glob_covers(pattern, path))
		require(glob_covers(pattern, arena_printf(&arena, "%s/below", path)));
	return 0;
}
