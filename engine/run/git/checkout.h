/* checkout.h: naming the files that git could not update, since commands cannot write them. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/run/report/report.h"

/* How a checkout stood before the command. */
struct checkout_mark {
	const struct repository *git;
	struct timespec
		changed; /* its git directory, in which git takes a lock for all such work */
	off_t reflog_size;
};
typedef VEC(struct checkout_mark) checkout_marks;

/* The marks live in the arena of paths. */
checkout_marks checkouts_mark(struct paths *paths);
/* Call once the command has ended. Git is asked only where it has been at work. */
void checkouts_inspect(struct report *report, const struct paths *paths,
		       const checkout_marks *marks);
