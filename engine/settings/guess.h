/* guess.h: what an unknown key was probably meant to be. */
#pragma once

#include "platform/base/arena.h"

struct key_guess {
	const char *name; /* NULL: nothing is near */
	bool restricts;
	bool same_name; /* it is only in the wrong place */
};

/* group is "" at the top. Keys with an excluded flag are never guessed. */
struct key_guess key_guess(struct arena *arena, const char *group, const char *name,
			   unsigned excluded);

/* Whether one letter more, fewer, changed or swapped would make typed into name. */
bool is_slip_for(const char *typed, const char *name);

/* The tool that Cordon knows by this name or one letter away from it, or NULL. */
const char *tool_guess(struct arena *arena, const char *name);
