/* step.h: what taking a step and taking it back have in common. */
#pragma once

#include "engine/changes/transaction.h"
#include "platform/move.h"

/* One pass over a transaction's steps, in either direction. */
struct step_pass {
	struct transaction *transaction;
	enum review_work kind;
	size_t done;   /* steps */
	size_t pieces; /* of the first step */
	struct mover mover;
};

void step_pass_begin(struct step_pass *pass, struct transaction *transaction,
		     enum review_work kind);
void step_pass_end(struct step_pass *pass);
#define auto_pass __attribute__((cleanup(step_pass_end)))
/* Shows the progress of a struct step_pass. */
void step_pass_tick(void *context);

/*
 * Puts in at path, and keeps what was there as out; either may be NULL. present is the mode of
 * what is at path, or 0.
 */
bool step_exchange(struct step_pass *pass, const char *in, const char *path, mode_t present,
		   const char *out);
/* With a mode of 0, it removes the directory, unless the user has put something there. */
bool step_set_directory(struct step_pass *pass, const char *path, mode_t present, mode_t mode);
