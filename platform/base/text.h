/* text.h: strings, and making untrusted text safe to show. */
#pragma once

#include "platform/base/arena.h"

/* Either may be NULL, which equals only NULL. */
bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* Whether word is one of the space-separated words. */
bool text_among(const char *word, const char *words);
/* Where text, which may be NULL, stands among count names; count if nowhere. */
unsigned text_index(const char *text, const char *const *names, unsigned count);
char *text_trim(struct arena *arena, const char *text);
/* Copies as much as fits, and always ends with a NUL. */
void text_copy(char *to, size_t size, const char *from);
/* Decimal digits only, at most max. */
bool text_number(const char *text, uint64_t max, uint64_t *number);
/* '*' stands for any text; everything else for itself. */
bool text_wildcard(const char *pattern, const char *text);
char *text_hex(struct arena *arena, const void *bytes, size_t size);
/* The value of a hexadecimal digit, or -1. */
int hex_digit(int character);
char *text_percent_decode(struct arena *arena, const char *text);
uint64_t text_hash(const char *text, size_t length);

/* Spells out whatever a terminal would act on, reorder or hide. */
char *text_escape(struct arena *arena, const char *text);
/* One shell word that means exactly text. */
const char *shell_quote(struct arena *arena, const char *text);
char *shell_join(struct arena *arena, const char *const *words);

/* The variable's value, or NULL if it is unset or empty. */
const char *env_value(const char *name);

/* As in "1.2 MiB". */
const char *size_text(struct arena *arena, uint64_t bytes);
