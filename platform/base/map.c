/* map.c: a hash table from strings to pointers, in an arena. */
#include "platform/base/map.h"

#include <string.h>

struct map_slot {
	const char *key;
	uint32_t length, hash;
	void *value;
};

static uint64_t mix(uint64_t hash, uint64_t word) {
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

/* Eight bytes at a time, since keys are mostly paths, and each is looked up with its ancestors. */
static struct map_slot slot_for(const char *key, size_t length) {
	uint64_t hash = length;
	uint64_t word = 0;
	size_t at = 0;

	for (; at + sizeof(word) <= length; at += sizeof(word)) {
		memcpy(&word, key + at, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; at < length; at++)
		word = word << 8 | (unsigned char)key[at];
	return (struct map_slot){key, (uint32_t)length, (uint32_t)mix(mix(hash, word), 0)};
}

static struct map_slot *find_slot(const struct map *map, struct map_slot wanted) {
	for (size_t at = wanted.hash;; at++) {
		struct map_slot *slot = &map->slots[at & (map->capacity - 1)];

		if (slot->key == NULL ||
		    (slot->hash == wanted.hash && slot->length == wanted.length &&
		     memcmp(slot->key, wanted.key, wanted.length) == 0))
			return slot;
	}
}

void *map_get_prefix(const struct map *map, const char *key, size_t length) {
	return map->count > 0 ? find_slot(map, slot_for(key, length))->value : NULL;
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
			*find_slot(map, old.slots[i]) = old.slots[i];
}

void map_put(struct arena *arena, struct map *map, const char *key, void *value) {
	struct map_slot added = slot_for(key, strlen(key));

	if (map->count * 2 >= map->capacity)
		grow(arena, map);
	struct map_slot *slot = find_slot(map, added);
	map->count += slot->key == NULL;
	*slot = added;
	slot->value = value;
}

bool map_mark(struct arena *arena, struct map *map, const char *key) {
	if (map_get(map, key) != NULL)
		return false;
	char *copy = arena_strdup(arena, key);
	map_put(arena, map, copy, copy);
	return true;
}
