/* compare.h: finding how a stage differs from the host. */
#pragma once

#include "engine/changes/change.h"
#include "engine/changes/stage.h"

/* The detail of a staged change. */
struct staged_detail {
	mode_t staged, host; /* 0 where that side has nothing */
	uint64_t seen;	     /* fingerprint_inode() of the host's */
	size_t below;	     /* how many of the next changes lie in it */
};

/*
 * Appends the changes to the review, each directory before what it holds.
 *
 * With the stage's lock it also tidies: it drops what equals the host's, which would only hide the
 * host's later edits, and leaves no opaque directory. It returns false if one had to stay.
 */
bool stage_compare(struct review *review, struct stage *stage);
/* Only tidies. Returns whether any change is left. */
bool stage_tidy(struct stage *stage);
/* The same for what this use has written. It may take an earlier file for a change that is none. */
bool stage_tidy_latest(struct stage *stage);
