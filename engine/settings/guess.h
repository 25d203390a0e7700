/* guess.h: what an unknown key was probably meant to be. */
#pragma once

#include "platform/base/arena.h"

struct key_guess {
	const char *name; /* NULL: nothing is near */
	bool restricts;
};

/* group is "" at the top. Keys with an excluded flag are never guessed. */
struct key_guess key_guess(struct arena *arena, const char *group, const char *name,
			   unsigned excluded);
