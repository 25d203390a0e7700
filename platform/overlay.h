/* overlay.h: reading the directory in which an overlay keeps its changes. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Whether the entry says that its name was removed. */
bool overlay_is_whiteout(const struct stat *entry);
/* Whether the directory replaces those below it, rather than adding to them. */
bool overlay_is_opaque(int directory);
