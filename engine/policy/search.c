/* search.c: finding the names that may need protection, near the top of a writable directory. */
#include "engine/policy/search.h"

#include "platform/base/path.h"
#include "platform/base/text.h"

struct level {
	int room; /* how many more levels to go down */
	const char *temp, *cache;
};

bool search_wants(const char *name) {
	return name[0] == '.' || text_starts(name, "opencode.") || text_equal(name, "refs");
}

bool search_ends_at(const struct scan_entry *directory) {
	return ((const struct level *)directory->scope)->room <= 0;
}

static bool keeps(const void *scope, const char *name, mode_t type) {
	return search_wants(name) || (S_ISDIR(type) && ((const struct level *)scope)->room > 0);
}

static const void *enter(struct arena *arena, const struct scan_entry *parent,
			 const struct scan_entry *entry) {
	const struct level *above = parent->scope;

	if (!S_ISDIR(entry->type) || search_ends_at(parent) ||
	    text_among(entry->name, text_equal(parent->path, "/") ? "node_modules .git proc sys dev"
								  : "node_modules .git"))
		return NULL;

	const char *path = path_join(arena, parent->path, entry->name);
	if (text_equal(path, above->temp) || text_equal(path, above->cache))
		return NULL;

	struct level *level = arena_new(arena, struct level);
	*level = *above;
	level->room--;
	return level;
}

const struct scan_entry *search_root(struct paths *paths, const char *root) {
	struct arena *arena = &paths->arena;
	struct level *top = arena_new(arena, struct level);

	*top = (struct level){(int)settings_number(paths->settings, KEY_SRT_SEARCH_DEPTH) - 1,
			      paths->temp ?: "", paths->cache ?: ""};
	/* No real path has two slashes in a row. */
	struct scan_question question = {
		arena_printf(arena, "protected %d %s//%s", top->room, top->temp, top->cache), keeps,
		enter};
	return scan_tree(arena, &question, root, top, paths->settings->places.state);
}
