/* risk.h: which changes the host may run or obey, and which it never gets. */
#pragma once

#include "engine/policy/paths.h"

/* What a source knows of a change, beyond its path. */
struct risk_case {
	const char *path;
	bool is_link;		   /* the new version is a symbolic link */
	const char *new_tree;	   /* the highest new directory at or above it, or NULL */
	const char *git_directory; /* at or above it, or NULL */
};

/* The reason where there is no more particular one. */
extern const char risk_outside[];

/* Lives in the arena, and borrows paths. */
struct risks *risks_find(struct arena *arena, const struct paths *paths);
/* Each returns the reason, or NULL. */
const char *risks_judge(const struct risks *risks, const struct risk_case *change);
/* Whether the settings hide or mask path, or deny writing it. */
const char *risks_bar(const struct risks *risks, const char *path);
/* The same, or anything that exists below it. */
const char *risks_bar_within(const struct risks *risks, const char *path);
