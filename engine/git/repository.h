/* repository.h: where a repository's parts lie. */
#pragma once

#include "platform/base/arena.h"

/* All are absolute and real, and NULL outside a repository. */
struct repository {
	const char *root;
	const char *directory; /* NULL too if .git points somewhere that does not point back */
	const char *common;    /* differs from directory in a linked worktree */
	const char *main_root; /* the checkout that holds common */
};

/* state is where git's answers are remembered. */
struct repository git_discover(struct arena *arena, const char *state, const char *working);
/* The checkout that holds path: this one, or else the main one. */
const char *git_checkout_of(const struct repository *git, const char *path);
/* The real roots of the repository's other checkouts. */
strings git_other_checkouts(struct arena *arena, const struct repository *git);
/* Where the .git of the checkout at root leads. */
const char *git_directory_of(struct arena *arena, const char *root);

/* Where the file .git, commondir or gitdir in directory points, as written; or NULL. */
const char *git_pointer(struct arena *arena, const char *directory, const char *name);
/* Whether git would take the directory for a repository by its content alone. */
bool git_is_bare(struct arena *arena, const char *directory);
/* Whether it is one, or was until a command spoiled it. */
bool git_is_directory(struct arena *arena, const char *directory);
