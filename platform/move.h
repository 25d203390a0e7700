/*
 * move.h: moving trees, also to another file system, under the rules of tree.h.
 *
 * Whenever the process dies, a tree is whole at its old place, its new place or both.
 */
#pragma once

#include "platform/base/map.h"
#include "platform/tree.h"

struct mover {
	/* What is unfinished has this name, in the directory that it goes to or leaves. */
	const char *draft;
	void (*tick)(void *context); /* called for each piece of long work */
	void *context;

	bool syncs; /* a copy is on the disk before it gets its name */

	struct tree_cache parents; /* the caller clears it, and frees the arena */
	struct arena arena;
	struct map inodes;
	VEC(struct linked_file *) linked;
};

enum move_kind {
	MOVE_TO_VACANT,
	MOVE_REPLACE,	/* a file takes the place of another in one step */
	MOVE_DUPLICATE, /* what is no directory also keeps its old name, as a hard link or a copy */
};

bool tree_move(struct mover *mover, const char *from, const char *to, enum move_kind kind);
/* Removes it in one step, as far as its name goes. */
bool tree_drop(struct mover *mover, const char *path);

enum arrival {
	ARRIVAL_ON_HOST,
	ARRIVAL_SHARED_GROUP, /* the same, in a set-group-id directory: directories keep that bit */
	ARRIVAL_IN_STAGE,
};

/*
 * Notes a tree's hard links before its move. For the host, it also takes out devices, sockets,
 * set-id bits, capabilities and an overlay's marks.
 */
bool tree_prepare(struct mover *mover, const char *path, enum arrival arrival);
/*
 * Of the files in the trees that were prepared, copies each that has a hard link elsewhere.
 * Whoever can write that link could otherwise still write the file after its move.
 */
bool tree_part_links(struct mover *mover);
