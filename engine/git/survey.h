/* survey.h: all that the host's git would obey or run in some checkouts. */
#pragma once

#include <time.h>

#include "engine/git/config.h"
#include "engine/git/repository.h"
#include "platform/base/map.h"

enum git_role {
	GIT_SHARED_CONFIG,   /* the user's or the system's */
	GIT_CONFIG,	     /* read if it is there */
	GIT_WORKTREE_CONFIG, /* the same, where "git config --worktree" would create it */
	GIT_DORMANT_CONFIG,  /* that file, while extensions.worktreeConfig is off */
	GIT_POINTER,	     /* says where another part of the repository is */
	GIT_STRAY_POINTER,   /* a commondir where git never writes one */
	GIT_HOOKS,	     /* a directory whose files it runs */
	GIT_PROGRAM,
	GIT_DATA,     /* chooses among programs, or is copied into new repositories */
	GIT_LANDMARK, /* a directory by which a bare repository is known */
	GIT_LISTED,   /* a directory that we looked into for more */
};

/* It need not exist. */
struct git_input {
	enum git_role role;
	const char *path;		   /* absolute, with any links on the way still in it */
	const struct git_setting *setting; /* that names it, or NULL */
};

struct git_survey {
	/* The caller sets these, and zeroes the rest. */
	struct arena *arena;
	const char *home, *state;
	/* Whether to follow into a submodule, worktree or remote at this real path. */
	bool (*follows)(const void *context, const char *root);
	const void *context;
	/* Or NULL. Of its files, only those that have changed are read again. */
	const struct git_survey *earlier;

	VEC(struct git_input) inputs;
	VEC(struct repository) repositories; /* root is NULL in a bare one */
	strings roots;			     /* where a .git was looked for, found or not */
	strings refused;		     /* configuration that git finds fault with */
	bool lacks_git;
	struct error failure; /* empty text, unless the survey is incomplete */

	/* The survey's own. */
	time_t began;
	git_settings shared;
	struct map seen, files;
};

/* Call this first: the configuration that holds everywhere. */
void git_survey_begin(struct git_survey *survey);
/* Adds the checkout at a real path, if it is one, with its worktrees and submodules. */
void git_survey_checkout(struct git_survey *survey, const char *root);
void git_survey_bare(struct git_survey *survey, const char *directory);

/* Whether a file that the survey read has gained this setting since. */
bool git_survey_missed(const struct git_survey *survey, const struct git_setting *setting);
