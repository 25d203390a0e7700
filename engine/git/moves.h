/* moves.h: how HEAD has moved, and which files each move changed. */
#pragma once

#include <time.h>

#include "engine/git/ask.h"

enum git_move_kind {
	GIT_MOVE_CHECKOUT, /* or whatever else updates the work tree, such as a merge */
	GIT_MOVE_COMMIT,
	GIT_MOVE_RESET, /* may leave the work tree alone on purpose */
};

struct git_change {
	const char *name;
	const char *before, *after; /* mode and object; NULL where there is no file */
};
typedef VEC(struct git_change) git_changes;

struct git_move {
	enum git_move_kind kind;
	const char *from, *to;
	time_t time;
	git_changes changes;
};
typedef VEC(struct git_move) git_moves;

/* The size of HEAD's reflog, or -1 if there is none. */
off_t git_reflog_size(struct arena *arena, const char *directory);
/* At most the last limit moves between two such sizes, oldest first, without their changes. */
git_moves git_moves_read(struct arena *arena, const char *directory, off_t start, off_t end,
			 size_t limit);
/* Fills in the changes. */
enum git_result git_moves_compare(struct arena *arena, const char *root, git_moves *moves,
				  struct error *err);
/* What git's diff-tree or diff-index lists, given these words with spaces between them. */
git_changes git_compare(struct arena *arena, const char *root, const char *command,
			const char *words);
