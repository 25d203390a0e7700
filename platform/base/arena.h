/* arena.h: memory that is released all at once, and growable arrays inside it. */
#pragma once

#include <stdarg.h>

#include "platform/base/alloc.h"

/* Zero-initialise one to start it. */
struct arena {
	struct arena_block *blocks;
};

/* Returns zeroed memory that lives until arena_free(). */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size);
__attribute__((returns_nonnull)) char *arena_strndup(struct arena *arena, const char *text,
						     size_t length);
__attribute__((returns_nonnull)) char *arena_strdup(struct arena *arena, const char *text);
__attribute__((returns_nonnull)) char *arena_printf(struct arena *arena, const char *format, ...)
	PRINTF(2, 3);
__attribute__((returns_nonnull)) char *arena_vprintf(struct arena *arena, const char *format,
						     va_list args) PRINTF(2, 0);

/* As arena_strdup(), but NULL stays NULL. */
const char *arena_copy(struct arena *arena, const char *text);
/* Makes all that other holds live as long as arena, and leaves other empty. */
void arena_adopt(struct arena *arena, struct arena *other);
/* Wipes what it frees, since arenas hold secrets. The arena can be used again. */
void arena_free(struct arena *arena);

#define auto_arena __attribute__((cleanup(arena_free)))
#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

/* A zeroed element always follows the last one, so a vector of strings is a valid argv. */
#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

#define vec_push(arena, vec, ...)                                                                  \
	({                                                                                         \
		__auto_type into_ = (vec);                                                         \
		__typeof__(*into_->items) pushed_ = __VA_ARGS__;                                   \
		into_->items = vec_grow(arena, into_->items, into_->count, &into_->capacity,       \
					sizeof(pushed_));                                          \
		into_->items[into_->count++] = pushed_;                                            \
	})

/* Declares item as a pointer to each element in turn. */
#define vec_each(item, vec)                                                                        \
	for (__auto_type item = (vec)->items; item != NULL && item < (vec)->items + (vec)->count;  \
	     item++)

__attribute__((returns_nonnull)) void *vec_grow(struct arena *arena, void *items, size_t count,
						size_t *capacity, size_t size);

typedef VEC(const char *) strings;

bool strings_contain(const strings *list, const char *text);
bool strings_equal(const strings *a, const strings *b);
/* Appends text, which it borrows, unless the list has it. */
void strings_add(struct arena *arena, strings *list, const char *text);
strings strings_copy(struct arena *arena, const strings *list);
void strings_sort(strings *list);
/* Splits at any of the separators and leaves out empty pieces. */
strings strings_split(struct arena *arena, const char *text, const char *separators);
char *strings_join(struct arena *arena, const strings *list, const char *separator);

/* For a message: the first few, and how many more there are. */
const char *strings_name_some(struct arena *arena, const strings *items);
