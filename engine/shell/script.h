/*
 * script.h: the simple commands in a line of shell text.
 *
 * The lexer is conservative. What it cannot parse it says so, and where bash could run something
 * that it cannot see, it marks the script opaque.
 */
#pragma once

#include "platform/base/arena.h"

struct piece {
	enum { PIECE_PLAIN, PIECE_QUOTED, PIECE_VARIABLE, PIECE_SUBSTITUTION } kind;
	const char *text; /* the characters; a variable's name; a substitution's source */
	bool guarded;	  /* ${NAME:?}, or with a default: it cannot come out empty */
	bool altered;	  /* ${NAME...}: not simply the variable's value */
};

struct word {
	const char *raw;  /* as written */
	const char *text; /* without its quotes; expansions stay as written */
	VEC(struct piece) pieces;
	bool quoted;  /* any of it */
	bool expands; /* by a variable or a substitution */
	bool globs, braces;
};

typedef VEC(struct word) words;

struct redirection {
	enum { REDIRECT_INPUT, REDIRECT_OUTPUT, REDIRECT_COPY, REDIRECT_TEXT } kind;
	struct word target;
};

enum joint { JOINT_SEQUENCE, JOINT_AND, JOINT_OR, JOINT_PIPE, JOINT_BACKGROUND };

/* One with no words holds assignments, or the redirections of a block. */
struct part {
	words assignments, words;
	VEC(struct redirection) redirections;
	enum joint before, after;
	size_t subshell; /* 0 is the shell itself */
	bool in_block;	 /* it may not run at all */
	bool in_loop;	 /* it may run many times */
};

struct script {
	VEC(struct part) parts;	  /* in the order they run: a substitution before its command */
	VEC(size_t) outer_shells; /* for each subshell */
	bool parsed, opaque;
	bool has_subshell, has_substitution, has_block;
};

/* If it is not parsed, the parts are those seen up to the fault. */
struct script shell_parse(struct arena *arena, const char *text);
