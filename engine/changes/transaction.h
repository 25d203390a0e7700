/* transaction.h: changing the host's files all together or not at all. */
#pragma once

#include "engine/changes/change.h"
#include "engine/changes/journal.h"

struct transaction {
	struct review *review;
	struct journal journal;
	/* Called around taking the steps back, perhaps more than once. Both may be NULL. */
	void (*before_return)(struct transaction *transaction);
	void (*after_return)(struct transaction *transaction);
	void *context;
};

/* That source's transaction in review->journal, with no step yet. */
struct transaction transaction_for(struct review *review, const struct change_source *source);
/* Takes the steps, which it completes. If one fails, it takes the others back. */
bool transaction_run(struct transaction *transaction, struct error *err);
/* The same, and then marks the changes done. */
bool transaction_apply(struct transaction *transaction, const change_set *chosen,
		       struct error *err);
