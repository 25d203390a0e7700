/* layout.h: the mounts that carry out a plan's access rules. */
#pragma once

#include "platform/base/file.h"
#include "platform/plan.h"

enum mount_kind {
	MOUNT_RULE,	/* gives its path the access */
	MOUNT_LINK,	/* in a made-up directory: a symbolic link whose text is the content */
	MOUNT_STUB,	/* in a made-up directory: an empty directory */
	MOUNT_LIKENESS, /* in a made-up directory: an entry with looks, and no content */
	MOUNT_MIRROR,	/* changes no access, but keeps the host from the mounts in it */
};

struct mount {
	enum mount_kind kind;
	enum access access;
	const char *path;
	size_t parent;	     /* index of the nearest mount above */
	const char *content; /* for a layer or a stage: the directory that keeps its changes */
	size_t content_size;

	bool hold;	   /* while the path is absent, keep it from being created */
	bool is_file;	   /* ... as a file */
	bool guarded;	   /* cover it again if the host replaces it */
	bool vacant;	   /* in a stage: it stands where the host has nothing */
	unsigned stand_in; /* the slot of a copy that shows in its place, or 0 */
	struct looks looks;
};

/* A directory or link that must keep its name, below the writable or staged mount at index root. */
struct pin {
	size_t root;
	const char *path;
};

struct blank {
	const char *path;
	int directory; /* locked, or -1 */
	bool is_directory;
};

struct layout {
	const struct plan_switches *switches;
	VEC(struct mount) mounts;   /* "/" first; each before those below it */
	VEC(struct pin) pins;	    /* each before its ancestors */
	VEC(struct mount) followed; /* the plan's, which only the guard mounts */
	strings quarantine;	    /* those of the plan's that the command could create */
	strings quarantine_later;
	VEC(struct blank) blanks;
	VEC(struct receipt) receipts;
	struct plan_stage stage;
};

/* Borrows from plan. */
struct layout layout_build(struct arena *arena, const struct plan *plan);
/* Whether what lies below such a mount is ours to make up. */
bool access_is_made_up(enum access access);
