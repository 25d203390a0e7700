/*
 * script.h: the simple commands in a line of shell text.
 *
 * The lexer is conservative. What it cannot parse it says so, and where bash could run something
 * that it cannot see, it marks the script opaque.
 */
#pragma once

#include "engine/shell/word.h"

struct redirection {
	enum { REDIRECT_INPUT, REDIRECT_OUTPUT, REDIRECT_DUPLICATE, REDIRECT_HERE } kind;
	struct word target;
};

enum control_operator {
	CONTROL_SEQUENCE,
	CONTROL_AND,
	CONTROL_OR,
	CONTROL_PIPE,
	CONTROL_BACKGROUND
};

/* One with no words holds assignments, or the redirections of a block. */
struct simple_command {
	words assignments, words;
	VEC(struct redirection) redirections;
	enum control_operator before, after;
	size_t subshell;  /* 0 is the shell itself */
	bool in_compound; /* it may not run at all */
	bool in_loop;	  /* it may run many times */
};

struct script {
	VEC(struct simple_command)
	commands;		   /* in the order they run: a substitution before its command */
	VEC(size_t) parent_shells; /* for each subshell */
	bool parsed, opaque;
	bool has_subshell, has_substitution, has_compound;
};

/* If it is not parsed, the commands are those seen up to the fault. */
struct script script_parse(struct arena *arena, const char *text);
/* Whether it is parsed, not opaque, and free of subshells and substitutions. */
bool script_is_flat(const struct script *script);

bool redirection_opens_file(const struct redirection *redirection);
