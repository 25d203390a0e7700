/* listing.h: bringing the directories of a scan up to date. */
#pragma once

#include "platform/scan.h"

/* One thread's means, and its count of the work, in the time that listing one name takes. */
struct lister {
	const struct scan_question *question;
	bool remembers;
	struct arena arena;
	struct stamper stamper;
	VEC(struct scan_entry) found;
	size_t work;
	size_t avoidable; /* the part of the work that a new memo would spare the next scan */
};

/* An entry that a directory had before keeps what is known of the tree below it. */
void listing_update(struct lister *lister, struct scan_entry *const *directories, size_t count);
void listing_fail(struct scan_entry *directory, int error);
