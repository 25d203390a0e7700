/* rollback.h: taking a transaction's steps back. */
#pragma once

#include "engine/changes/transaction.h"

/* Whether the last apply or undo was cut short in it. */
bool rollback_is_due(struct transaction *transaction);

/* These need a journal that has been read. A version that is taken back returns to its source. */
bool rollback_steps(struct transaction *transaction, struct error *err);
/* After a kill. If the host has changed a path since, it leaves all as it is, with a note. */
bool rollback_recover(struct transaction *transaction, struct error *err);
bool rollback_check_undo(struct transaction *transaction, strings *conflicts, struct error *err);
bool rollback_undo(struct transaction *transaction, struct error *err);

/* The last three in full, for a source that has nothing to do around them. */
bool rollback_recover_source(struct review *review, const struct change_source *source,
			     struct error *err);
bool rollback_check_undo_source(struct review *review, const struct change_source *source,
				strings *conflicts, struct error *err);
bool rollback_undo_source(struct review *review, const struct change_source *source,
			  struct error *err);
