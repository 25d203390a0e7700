/* attempt.h: what a checkout, merge or rebase that git gave up would have written. */
#pragma once

#include "engine/git/moves.h"

/* For the last such command in a shell line, as seen from HEAD; nothing if HEAD has got there. */
git_changes git_attempted_changes(struct arena *arena, const char *root, const char *line);
