/* arena.c: memory that is released all at once, and growable arrays inside it. */
#include "platform/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
enum { BLOCK_SIZE = 0 }; /* a block for each allocation, so that overruns are caught */
#else
enum { BLOCK_SIZE = 4000 };
#endif

struct arena_block {
	struct arena_block *next;
	size_t used, size;
	alignas(max_align_t) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size) {
	struct arena_block *block = arena->blocks;
	size_t alignment = alignof(max_align_t);
	size_t start = block != NULL ? (block->used + alignment - 1) & ~(alignment - 1) : 0;

	if (block == NULL || start + size > block->size) {
		size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;

		block = must(malloc(sizeof(*block) + room));
		*block = (struct arena_block){.next = arena->blocks, .size = room};
		arena->blocks = block;
		start = 0;
	}
	block->used = start + size;
	return memset(block->bytes + start, 0, size);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length) {
	char *copy = arena_alloc(arena, length + 1);

	return length > 0 ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text) {
	return arena_strndup(arena, text, strlen(text));
}

const char *arena_copy(struct arena *arena, const char *text) {
	return text != NULL ? arena_strdup(arena, text) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args) {
	va_list again;

	va_copy(again, args);
	int length = vsnprintf(NULL, 0, format, args);
	size_t size = length < 0 ? 1 : (size_t)length + 1;
	char *text = arena_alloc(arena, size);
	vsnprintf(text, size, format, again);
	va_end(again);
	return text;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
	va_list args;

	va_start(args, format);
	char *text = arena_vprintf(arena, format, args);
	va_end(args);
	return text;
}

void arena_adopt(struct arena *arena, struct arena *other) {
	struct arena_block **end = &other->blocks;

	while (*end != NULL)
		end = &(*end)->next;
	*end = arena->blocks;
	arena->blocks = other->blocks;
	other->blocks = NULL;
}

void arena_free(struct arena *arena) {
	struct arena_block *block = arena->blocks;

	arena->blocks = NULL; /* first: an arena may live inside one of its own blocks */
	while (block != NULL) {
		struct arena_block *next = block->next;

		explicit_bzero(block->bytes, block->used);
		free(block);
		block = next;
	}
}

void *vec_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
	if (items != NULL && count + 1 < *capacity)
		return items;
	*capacity = count < 4 ? 8 : count * 2;
	void *larger = arena_alloc(arena, *capacity * size);
	return items != NULL ? memcpy(larger, items, count * size) : larger;
}

bool strings_contain(const strings *list, const char *text) {
	vec_each (item, list)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

bool strings_equal(const strings *a, const strings *b) {
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (strcmp(a->items[i], b->items[i]) != 0)
			return false;
	return a->count == b->count;
}

void strings_add(struct arena *arena, strings *list, const char *text) {
	if (!strings_contain(list, text))
		vec_push(arena, list, text);
}

strings strings_copy(struct arena *arena, const strings *list) {
	strings copy = {0};

	vec_each (item, list)
		vec_push(arena, &copy, arena_strdup(arena, *item));
	return copy;
}

static int compare_strings(const void *a, const void *b) {
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(strings *list) {
	if (list->count > 1)
		qsort(list->items, list->count, sizeof(list->items[0]), compare_strings);
}

strings strings_split(struct arena *arena, const char *text, const char *separators) {
	strings pieces = {0};

	while (*(text += strspn(text, separators)) != '\0') {
		size_t length = strcspn(text, separators);

		vec_push(arena, &pieces, arena_strndup(arena, text, length));
		text += length;
	}
	return pieces;
}

char *strings_join(struct arena *arena, const strings *list, const char *separator) {
	size_t size = 1;

	vec_each (item, list)
		size += strlen(*item) + strlen(separator);
	char *text = arena_alloc(arena, size);
	char *end = text;
	vec_each (item, list)
		end = stpcpy(item == list->items ? end : stpcpy(end, separator), *item);
	return text;
}

/* Each is cut short by itself, so that a long one cannot push the others out. */
const char *strings_name_some(struct arena *arena, const strings *items) {
	enum { MAX_NAMED = 12 };
	strings shown = {0};

	for (size_t i = 0; i < items->count && i < MAX_NAMED; i++)
		vec_push(arena, &shown, arena_printf(arena, "%.100s", items->items[i]));
	if (items->count > MAX_NAMED)
		vec_push(arena, &shown,
			 arena_printf(arena, "and %zu more", items->count - MAX_NAMED));
	return strings_join(arena, &shown, ", ");
}
