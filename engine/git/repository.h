/*
 * repository.h: where a repository's parts lie, read from its files.
 *
 * Running git would be slow, and would let a repository's configuration run programs outside the
 * sandbox.
 */
#pragma once

#include "platform/base/arena.h"

/* All are absolute and real, and NULL outside a repository. */
struct repository {
	const char *root;
	const char *directory; /* NULL too if .git points somewhere that does not point back */
	const char *common;    /* differs from directory in a linked worktree */
	const char *main_root; /* the checkout that holds common */
};

struct repository git_discover(struct arena *arena, const char *working);
/* The checkout that holds path: this one, or else the main one. */
const char *git_checkout_of(const struct repository *git, const char *path);
/* Where the .git of the checkout at root leads. */
const char *git_directory_of(struct arena *arena, const char *root);
