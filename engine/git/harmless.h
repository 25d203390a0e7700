/* harmless.h: which of a command's changes to git's configuration the host may follow. */
#pragma once

#include "engine/git/edit.h"

/* What a command has done to one file. */
struct git_config_change {
	const struct git_config *real;	/* the host's file */
	const struct git_config *after; /* the command's */
	const git_keys *keys;		/* those that it changed */
	const char *root;		/* of the checkout, or NULL */
};

/* Whether the key can neither run a program on the host, nor redirect a fetch or a push. */
bool git_key_is_harmless(const struct git_config_change *change, const struct git_key *key);
