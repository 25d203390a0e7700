/* scan.h: the entries of a tree that matter to a question, without listing what has not changed. */
#pragma once

#include <sys/types.h>

#include "platform/stamp.h"

struct scan_entry {
	const char *name;
	mode_t type; /* S_IFMT bits of the entry itself */

	/* The rest is for a directory, or a link to one, that the scan has entered. */
	int error; /* why it could not be listed, or 0 */
	const char *path;
	const void *scope;		/* the question's own note of what it wants there */
	VEC(struct scan_entry) entries; /* sorted by name */
	struct directory_stamp stamp;
};

/* The functions run on several threads at once, and must go by their arguments alone. */
struct scan_question {
	/* Spells out all that the answer depends on, besides the disk. */
	const char *text;
	/* Whether an entry of a directory matters. */
	bool (*keeps)(const void *scope, const char *name, mode_t type);
	/* The scope for a directory or link that matters, or NULL to stay out of it. */
	const void *(*enter)(struct arena *arena, const struct scan_entry *parent,
			     const struct scan_entry *entry);
	/* Optional: the only names that can matter, so that nothing need be listed; or NULL. */
	const strings *(*names)(const void *scope);
	/* Optional: once so many matter, the remaining directories fail with E2BIG. */
	size_t max_entries;
};

/*
 * Returns top, with all that matters below it. It remembers that in the state directory, unless
 * state is NULL.
 */
const struct scan_entry *scan_tree(struct arena *arena, const struct scan_question *question,
				   const char *top, const void *scope, const char *state);

/* The directory's entry of that name, if it matters; or NULL. */
const struct scan_entry *scan_find(const struct scan_entry *directory, const char *name);
