/* staged.h: what is different about the paths of a command whose writes are held. */
#pragma once

#include "engine/policy/paths.h"

void paths_stage_home(struct paths *paths);
/* Once all other rules are there. Fails if they allow no staging. */
bool paths_finish_staged(struct paths *paths, struct error *err);
/* Whether what is written at a staged path is Cordon's own affair, and never up for review. */
bool paths_are_scratch(const struct paths *paths, const char *path);
/* The places whose writes are up for review. Some may lie in others. */
strings paths_staged_roots(struct arena *arena, const struct paths *paths);

/* Whether only the stage has path, and had it before this run. */
bool paths_were_staged_earlier(const struct paths *paths, const char *path);
