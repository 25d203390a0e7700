/* rebase.h: what a paused rebase will run when it is continued. */
#pragma once

#include "platform/base/arena.h"

/* Its exec lines and any strategy that is not git's own, in words for a person. */
strings git_rebase_commands(struct arena *arena, const char *directory);
