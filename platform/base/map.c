/* map.c: a hash table from strings to pointers, in an arena. */
#include "platform/base/map.h"

#include <string.h>

#include "platform/base/text.h"

struct map_slot {
	const char *key;
	size_t length;
	void *value;
};

static struct map_slot *find_slot(const struct map *map, const char *key, size_t length) {
	for (size_t at = text_hash(key, length);; at++) {
		struct map_slot *slot = &map->slots[at & (map->capacity - 1)];

		if (slot->key == NULL ||
		    (slot->length == length && memcmp(slot->key, key, length) == 0))
			return slot;
	}
}

void *map_get_prefix(const struct map *map, const char *key, size_t length) {
	return map->count > 0 ? find_slot(map, key, length)->value : NULL;
}

void *map_get(const struct map *map, const char *key) {
	return map_get_prefix(map, key, strlen(key));
}

static void grow(struct arena *arena, struct map *map) {
	struct map old = *map;

	map->capacity = old.capacity > 0 ? old.capacity * 4 : 32;
	map->slots = arena_alloc(arena, map->capacity * sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].key != NULL)
			*find_slot(map, old.slots[i].key, old.slots[i].length) = old.slots[i];
}

void map_put(struct arena *arena, struct map *map, const char *key, void *value) {
	size_t length = strlen(key);

	if (map->count * 2 >= map->capacity)
		grow(arena, map);
	struct map_slot *slot = find_slot(map, key, length);
	map->count += slot->key == NULL;
	*slot = (struct map_slot){key, length, value};
}

bool map_mark(struct arena *arena, struct map *map, const char *key) {
	if (map_get(map, key) != NULL)
		return false;
	char *copy = arena_strdup(arena, key);
	map_put(arena, map, copy, copy);
	return true;
}
