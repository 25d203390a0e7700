/*
 * journal.h: the record of one source's part in an apply.
 *
 * Version 1 is a directory. Its file of steps is named "open" from before the first step until
 * after the last, and again while they are taken back; in between it is named "done". Each field in
 * it ends with a NUL: "1", the draft name, the number of context strings, those, and then for each
 * step "KIND FORCED BEFORE AFTER", its path and its source. old/N is what step N replaced.
 */
#pragma once

#include "platform/base/arena.h"
#include "platform/base/error.h"

enum step_kind {
	STEP_REPLACE,	/* puts source, or nothing, in the place of whatever is at path */
	STEP_DIRECTORY, /* creates an empty directory, or changes the mode of one */
};

struct step {
	enum step_kind kind;
	const char *path;
	const char *source; /* NULL to delete */
	/* Fingerprints, or for STEP_DIRECTORY modes; 0 where nothing is. */
	uint64_t before, after;
	bool forced; /* it overwrites a conflict */

	/* These are not stored. */
	uint64_t seen; /* fingerprint_inode() of what was at path when it was listed */
	bool is_tree;  /* source is a directory */
};

struct journal {
	struct arena *arena;
	const char *directory;
	const char *draft;
	strings context; /* the source's own */
	VEC(struct step) steps;
	bool is_open;
};

/* Whether the journal in that directory tells of work that was cut short, or is going on. */
bool journal_is_open(const char *directory);
/* Whether it has no steps, since it was cut short while being written or removed. */
bool journal_is_void(const char *directory);
/* Both need arena and directory. A journal is written open. */
bool journal_write(struct journal *journal, struct error *err);
bool journal_read(struct journal *journal, struct error *err);
/* Needs no free space. */
bool journal_set_open(struct journal *journal, bool open, struct error *err);
/* If it keeps any old version, waits until the new ones are on the disk. Needs the steps. */
void journal_sync_applied(const struct journal *journal);
void journal_remove(const struct journal *journal);
const char *journal_backup(struct arena *arena, const struct journal *journal,
			   const struct step *step);
