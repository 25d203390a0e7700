/* expand.h: turning the path entries, globs included, into rules on what is on the disk now. */
#pragma once

#include "engine/policy/paths.h"

void paths_add_entries(struct paths *paths);

/* Keeps in sight the allowed sockets that a private /tmp would take away. */
void paths_show_allowed_sockets(struct paths *paths);
