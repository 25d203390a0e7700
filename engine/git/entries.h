/* entries.h: an index's entries, with what git remembers of each file. */
#pragma once

#include "engine/git/ask.h"

enum { GIT_MODE_SUBMODULE = 0160000 };

/* In the order of the index file, which keeps the low 32 bits of each. */
struct git_stat {
	uint32_t ctime, ctime_ns, mtime, mtime_ns, device, inode, mode, user, group, size;
};

struct git_entry {
	const char *name; /* below the root */
	const char *object;
	struct git_stat stat;
	bool unmerged;
	bool skipped; /* outside a sparse checkout: git does not look for the file */
};
typedef VEC(struct git_entry) git_entries;

/*
 * Appends the entries at or below the names, in the checkout at root; with no name, all. With many
 * names it may append others too.
 */
enum git_result git_entries_recall(struct arena *arena, const char *state, const char *root,
				   const strings *names, git_entries *entries, struct error *err);
/* Whether its content is empty. In any other entry, a size of 0 makes git read the file. */
bool git_entry_is_empty(const struct git_entry *entry);
