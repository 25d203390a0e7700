/*
 * script.h: the simple commands in a line of shell text.
 *
 * The lexer is conservative. Text that it does not understand leaves the script unparsed. Where
 * bash could run a command that is not in the list, as in "$cmd", the script is marked opaque.
 */
#pragma once

#include "engine/shell/word.h"

struct redirection {
	enum {
		REDIRECT_INPUT,
		REDIRECT_OUTPUT,
		REDIRECT_DUPLICATE, /* 2>&1, >&- */
		REDIRECT_HERE,	    /* a here-document or here-string */
	} kind;
	struct word target;
};

enum control_operator {
	CONTROL_SEQUENCE,   /* ; or a newline */
	CONTROL_AND,	    /* && */
	CONTROL_OR,	    /* || */
	CONTROL_PIPE,	    /* | or |& */
	CONTROL_BACKGROUND, /* & */
};

/* One without words holds only assignments, or the redirections of a compound command. */
struct simple_command {
	words assignments, words;
	VEC(struct redirection) redirections;
	enum control_operator before, after;
	size_t subshell;  /* 0 is the shell itself */
	bool in_compound; /* it may not run at all */
	bool in_loop;	  /* it may run many times */
};

struct script {
	/* In running order: a substitution comes before its command. */
	VEC(struct simple_command) commands;
	VEC(size_t) parent_shells; /* indexed by subshell */
	bool parsed, opaque;
	bool has_subshell, has_substitution;
	bool has_compound; /* a compound command other than a subshell, or a "!" */
};

/* If the result is not parsed, it holds the commands before the error. */
struct script script_parse(struct arena *arena, const char *text);
/* Whether it is parsed, not opaque, and free of subshells and substitutions. */
bool script_is_flat(const struct script *script);

bool redirection_opens_file(const struct redirection *redirection);
