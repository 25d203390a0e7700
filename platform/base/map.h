/* map.h: a hash table from strings to pointers, in an arena. */
#pragma once

#include "platform/base/arena.h"

/* Zero-initialise one to start it. */
struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

/* Looks up the first length bytes of key, so that a path's ancestors need no copy. */
void *map_get_prefix(const struct map *map, const char *key, size_t length);
void *map_get(const struct map *map, const char *key);
/* Borrows key. */
void map_put(struct arena *arena, struct map *map, const char *key, void *value);
/* For a map used as a set: adds a copy of key, and returns whether it was new. */
bool map_mark(struct arena *arena, struct map *map, const char *key);
