/* choose.h: which changes a person's words stand for, and which of those may go ahead. */
#pragma once

#include "engine/changes/change.h"

struct choice {
	strings names;	    /* paths and git keys; none for everything */
	const char *base;   /* where relative paths start */
	bool all;	    /* risky changes too */
	bool force;	    /* conflicts too */
	const bool *picked; /* in place of names: for each change, whether it is meant; or NULL */
};

/*
 * Each marks changes as named, and fails if a name stands for none. The last two then mark each of
 * those as chosen, or give it an obstacle.
 */
bool choose_to_show(struct review *review, const struct choice *choice, struct error *err);
bool choose_to_apply(struct review *review, const struct choice *choice, struct error *err);
bool choose_to_discard(struct review *review, const struct choice *choice, struct error *err);
