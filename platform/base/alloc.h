/* alloc.h: heap allocation that cannot fail, and clean-up at scope exit. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define UNUSED __attribute__((unused))

/* Cordon's own error: nothing ran. */
enum { EXIT_CORDON = 125 };

/* Each ends the process with EXIT_CORDON when memory runs out. */
__attribute__((returns_nonnull)) void *must(void *allocation);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xprintf(const char *format, ...) PRINTF(1, 2);

static inline void free_at_exit(void *variable) {
	free(*(void **)variable);
}
#define auto_free __attribute__((cleanup(free_at_exit)))

/* In a sanitized build, the leak check that _exit() would skip. */
void check_for_leaks(void);
