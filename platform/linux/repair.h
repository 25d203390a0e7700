/* repair.h: bringing one of the guard's names into line with what is on the disk. */
#pragma once

#include "platform/linux/dirwatch.h"
#include "platform/linux/guardtree.h"
#include "platform/linux/outbox.h"

enum { MANY_NAMES = 512 }; /* a look at so many takes about a millisecond */

struct repair {
	struct mounts *mounts;
	const struct layout *layout;
	struct outbox *outbox;
	struct guard_tree tree;
	struct dirwatch dirwatch;
	bool running; /* the command has started */

	/* For the guard to act on. */
	uint64_t next_hold; /* the earliest hold_at of any node, or 0 */
	bool wants_rescan;
	bool blind; /* some directory cannot be watched */

	struct map reported;
	VEC(struct guard_node *) to_visit; /* before this round ends */
	bool first_round; /* the view is as it was built, and nothing is watched yet */
	bool failed;
	struct error failure;
};

/* Sets the watches. In a tree of MANY_NAMES or more, it leaves the covers to a rescan. */
void repair_begin(struct repair *repair);
/* After that: fd is the directory that had path when the command started. */
void repair_follow_if_renamed(struct repair *repair, const char *path, int fd);
/* Covers, pins, holds or quarantines one name, and all below it if it is a new directory. */
void repair_visit(struct repair *repair, struct guard_node *node);
dirwatch_handler repair_on_change;
/* Call after any of those. Fails if a path could not be protected. */
bool repair_finish_round(struct repair *repair, struct error *err);

void repair_quarantine(struct repair *repair, struct guard_node *node);

/* Ends the watches, and lets go of the placeholders. */
void repair_stop(struct repair *repair);
