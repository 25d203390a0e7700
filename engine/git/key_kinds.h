/* key_kinds.h: what git's configuration keys mean for the host. */
#pragma once

#include <stdbool.h>

enum git_key_kind {
	GIT_KEY_OTHER,
	GIT_KEY_INCLUDE,  /* more configuration */
	GIT_KEY_HOOKS,	  /* a directory of programs */
	GIT_KEY_COMMAND,  /* a program, or a line for the shell */
	GIT_KEY_ALIAS,	  /* a line for the shell, if it starts with "!" */
	GIT_KEY_TEMPLATE, /* a directory that new repositories start as */
	GIT_KEY_ATTRIBUTES,
	GIT_KEY_EXCLUDES,
	GIT_KEY_REMOTE, /* perhaps a path, whose hooks a push runs */
	GIT_KEY_WORK_TREE,
	GIT_KEY_SUBMODULE, /* its path, in .gitmodules */
	GIT_KEY_WORKTREE_CONFIG,
};

/* Each takes a key as git lists it: in lower case, but for a subsection. */
enum git_key_kind git_key_kind(const char *key);
/* list has spaces between its patterns, in which "*" stands for any text. */
bool git_key_matches(const char *key, const char *list);
/* Whether git writes this by itself as it makes a repository, or it says only who commits. */
bool git_key_is_routine(const char *key, const char *value);
