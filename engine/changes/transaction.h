/* transaction.h: changing the host's files all together or not at all, and taking that back. */
#pragma once

#include "engine/changes/change.h"
#include "engine/changes/journal.h"

struct transaction {
	struct review *review;
	struct journal journal;
	/* Both may be NULL. They are called around taking the steps back, perhaps more than once.
	 */
	void (*before_return)(struct transaction *transaction);
	void (*after_return)(struct transaction *transaction);
	void *context;
};

/* That source's transaction in review->journal, with no step yet. */
struct transaction transaction_for(struct review *review, const struct change_source *source);
/* Takes the steps, which it completes. If one fails, it takes the others back. */
bool transaction_run(struct transaction *transaction, struct error *err);

/* Whether the last apply or undo was cut short in it. */
bool transaction_was_cut_short(struct transaction *transaction);
/* These need a journal that has been read. A version that is taken back returns to its source. */
bool transaction_recover(struct transaction *transaction, struct error *err);
bool transaction_check_undo(struct transaction *transaction, strings *conflicts, struct error *err);
bool transaction_undo(struct transaction *transaction, struct error *err);

/* The same in full, for a source that has nothing to do around them. */
bool source_apply(struct transaction *transaction, const change_set *chosen, struct error *err);
bool source_recover(struct review *review, const struct change_source *source, struct error *err);
bool source_check_undo(struct review *review, const struct change_source *source,
		       strings *conflicts, struct error *err);
bool source_undo(struct review *review, const struct change_source *source, struct error *err);
