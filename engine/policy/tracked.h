/* tracked.h: the hidden and masked files that git tracks. */
#pragma once

#include "engine/git/entries.h"
#include "engine/policy/paths.h"

/* A checkout that commands can see, but not all of. */
struct covered_checkout {
	struct repository git;
	git_entries hidden, masked;
	const char *failure; /* why those are incomplete, or NULL */
};
typedef VEC(struct covered_checkout) covered_checkouts;

/* Asks git only about a checkout with something hidden or masked in it. */
covered_checkouts tracked_find_covered(struct arena *arena, const struct paths *paths);
