/* guardtree.h: the names that the guard looks after, and the directories on the way to them. */
#pragma once

#include "platform/base/map.h"
#include "platform/linux/mounts.h"

struct guard_node {
	const char *path, *name;
	struct guard_node *parent;
	VEC(struct guard_node *) children;
	struct map by_name;

	/* What must hold. */
	const struct mount *cover; /* or NULL */
	bool hold;		   /* this name, or one below it, must not be created */
	bool pin;
	bool quarantine;
	bool quarantine_later; /* once it has been absent for a while */
	bool granted; /* the command works here or below, and goes along if the host renames it */

	/* What is there. */
	int fd; /* a directory on the way, a placeholder, or what is pinned; else -1 */
	dev_t device;
	ino_t inode;
	uint64_t mount_id;
	struct mirror *mirror;
	bool entered; /* fd is a directory in which the children are looked after */
	bool held;    /* fd keeps a placeholder */
	bool held_as_file;
	bool pinned;
	bool moved;	       /* the host has renamed it, and another node has its path */
	uint64_t hold_at;      /* when an absent name gets its placeholder or quarantine, or 0 */
	ino_t pinned_at_start; /* what the layout's pin was put on, or 0 */
	int spare_name;	       /* where the search for a name to quarantine it under goes on */
	int reports;	       /* of its quarantine */
};

struct guard_tree {
	struct arena arena;
	VEC(struct guard_node *) nodes; /* the root first */
	size_t limit;			/* on their number, which links can raise */
};

/* Borrows layout, and takes over the placeholders of mounts. */
void guard_tree_build(struct guard_tree *tree, const struct layout *layout, struct mounts *mounts,
		      const char *working_directory);

/* The node for an absolute path, or NULL. */
struct guard_node *guard_tree_find(struct guard_tree *tree, const char *path);

/*
 * Puts the covers at and below link on what its text names too. Sets *changed to the topmost node
 * that needs a new look, or NULL. Fails with ENOSPC if links have made the tree too large.
 */
bool guard_tree_follow(struct guard_tree *tree, const struct guard_node *link, const char *text,
		       struct guard_node **changed);
/* Leaves node to its renamed directory, and returns a copy that takes over its path. */
struct guard_node *guard_tree_split(struct guard_tree *tree, struct guard_node *node);
