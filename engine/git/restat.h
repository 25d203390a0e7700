/* restat.h: changing the time and size that an index remembers of a file. */
#pragma once

#include "engine/git/entries.h"

struct git_restat {
	struct git_entry entry; /* as it was listed */
	uint32_t mtime, size;
};
typedef VEC(struct git_restat) git_restats;

/* Works under git's lock, in a real git directory. The changes are in the order of the index. */
bool git_restat(const char *directory, const git_restats *changes, struct error *err);
/*
 * Writes the result into the directory to, which may be from. The index need not be the one that
 * was listed: each entry that still has its name and content is changed.
 */
bool git_restat_copy(const char *from, const char *to, const git_restats *changes,
		     struct error *err);
