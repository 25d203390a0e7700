/*
 * warnings.c: a run's warnings about paths, kept so that no flood hides one.
 *
 * A command can cause as many as it likes, so there is no one limit that it could use up. Repeats
 * count against their path alone, and paths against their kind of warning alone.
 */
#include "engine/run/report/warnings.h"

enum { MAX_PER_PATH = 10, MAX_PER_KIND = 200 };

static size_t *counter(struct arena *arena, struct map *map, const char *key) {
	size_t *count = map_get(map, key);

	if (count == NULL) {
		count = arena_new(arena, size_t);
		map_put(arena, map, arena_strdup(arena, key), count);
	}
	return count;
}

bool warnings_add(struct warnings *warnings, const char *kind, const char *path, const char *text) {
	struct arena *arena = &warnings->arena;
	auto_free char *key = xprintf("%s\n%s", kind, path);

	if (map_get(&warnings->texts, text) != NULL)
		return false;

	size_t times = ++*counter(arena, &warnings->paths, key);
	if (times > MAX_PER_PATH) {
		warnings->repeats++;
		return false;
	}
	size_t *paths = counter(arena, &warnings->kinds, kind);
	*paths += times == 1;
	map_mark(arena, &warnings->texts, text);
	if (*paths <= MAX_PER_KIND)
		vec_push(arena, &warnings->lines, arena_strdup(arena, text));
	else
		warnings->unlisted++;
	return true;
}

strings warnings_lines(struct arena *arena, const struct warnings *warnings) {
	strings lines = strings_copy(arena, &warnings->lines);

	if (warnings->repeats > 0)
		vec_push(arena, &lines,
			 arena_printf(arena, "that happened %zu more times to the same paths",
				      warnings->repeats));
	if (warnings->unlisted > 0)
		vec_push(arena, &lines,
			 arena_printf(arena, "and %zu more such warnings; to see them: cordon log",
				      warnings->unlisted));
	return lines;
}

void warnings_free(struct warnings *warnings) {
	arena_free(&warnings->arena);
}
