/* review.h: listing, applying, discarding and undoing what waits in a project. */
#pragma once

#include "engine/changes/change.h"

/* Lists every source's changes. Borrows paths. NULL on failure. */
struct review *review_open(const struct paths *paths, const struct review_options *options,
			   struct error *err);
void review_close(struct review *review);

static inline void review_close_at_exit(struct review **review) {
	review_close(*review);
}
#define auto_review __attribute__((cleanup(review_close_at_exit)))

/*
 * These need options.will_change, and a review serves only one of them: open another for the new
 * list. The first two take what is chosen, and mark it done.
 */
bool review_apply(struct review *review, struct error *err);
bool review_discard(struct review *review, struct error *err);
/* Takes back the last apply. With conflicts, which it lists, it does nothing unless forced. */
bool review_undo(struct review *review, bool force, strings *conflicts, struct error *err);
