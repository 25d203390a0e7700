/* invocation.h: the program that a simple command runs, and its arguments. */
#pragma once

#include "engine/shell/script.h"

/* A simple command without its wrappers: "timeout 5 make all" invokes "make all". */
struct invocation {
	const struct simple_command *command;
	const struct word *words;
	size_t count;
	const char *name;	/* the first word; "" if there is none */
	bool via_xargs;		/* so it gets arguments that we cannot see */
	bool unsafe_assignment; /* it sets a variable that is not known to be harmless */
	strings directories;	/* where it may run; none if that is unknown */
	bool after_cd;
};

/* Leaves directories and after_cd to the caller. Sets *opaque if the program is uncertain. */
struct invocation invocation_unwrap(struct arena *arena, const struct simple_command *command,
				    bool *opaque);
/* The arguments that are not options. */
words invocation_operands(struct arena *arena, const struct invocation *invocation);
/* Whether an argument equals one of the space-separated options. */
bool invocation_has_option(const struct invocation *invocation, const char *options);
/* Whether a short option has one of the letters, as in -rf, or a long one has the prefix. */
bool invocation_has_flag(const struct invocation *invocation, const char *letters,
			 const char *long_prefix);
/* "find" with an action that deletes or runs something. */
bool invocation_is_acting_find(const struct invocation *invocation);
