/* upper.h: editing a stage's upper tree, so that one change can leave it without the others. */
#pragma once

#include "engine/changes/stage.h"
#include "platform/tree.h"

bool upper_is_opaque(const struct tree_directory *staged);
bool upper_clear_opaque(const struct tree_directory *staged);
/* Gives an opaque directory a whiteout for each of the host's names, and lets it merge again. */
bool upper_make_transparent(struct stage *stage, const char *path,
			    const struct tree_directory *staged, const struct tree_directory *host);
/* Creates the staged side of the host's directory, with the host's modes on the way. */
bool upper_make_directory(struct stage *stage, const char *path);
/* Stages the removal of path, unless something is staged there or the way is barred. */
void upper_mark_removed(struct stage *stage, const char *path);
/* Lets the host's version of path show again, also inside a directory that was removed. */
bool upper_forget(struct stage *stage, const char *path);
