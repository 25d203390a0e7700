/* overlay.h: reading and editing the directory in which an overlay keeps its changes. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Whether the entry says that its name was removed. */
bool overlay_is_whiteout(const struct stat *entry);
/* Whether the directory replaces those below it, rather than adding to them. */
bool overlay_is_opaque(int directory);

/* Whether the entry began as a copy of a lower one, perhaps under another name. */
bool overlay_is_copy(int directory, const char *name);

/* Neither may be used while the overlay is mounted. */
bool overlay_make_whiteout(int directory, const char *name);
bool overlay_clear_opaque(int directory);
