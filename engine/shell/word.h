/* word.h: one shell word: its quotes and its expansions. */
#pragma once

#include "platform/base/arena.h"

/* A stretch of a word that the shell treats alike: a"b"$c has three. */
struct word_part {
	enum { PART_UNQUOTED, PART_QUOTED, PART_VARIABLE, PART_SUBSTITUTION } kind;
	const char *text; /* the characters; a variable's name; a substitution's source */
	bool never_empty; /* ${NAME:?} or ${NAME:-default} */
	bool modified;	  /* ${NAME...}: not simply the variable's value */
};

struct word {
	const char *raw;  /* as written */
	const char *text; /* without its quotes; expansions stay as written */
	VEC(struct word_part) parts;
	bool quoted;  /* any of it */
	bool expands; /* by a variable or a substitution */
	bool globs, braces;
};

typedef VEC(struct word) words;

/* The length of the variable name that text starts with, or 0. */
size_t word_name_length(const char *text);
/* Whether the shell does no more to it than remove its quotes. */
bool word_is_literal(const struct word *word);
bool word_is_null_device(const struct word *word);
/* The words one space apart, as written or without their quotes. */
const char *words_join(struct arena *arena, const struct word *first, size_t count, bool unquoted);
