/* search.h: finding the names that may need protection, near the top of a writable directory. */
#pragma once

#include "engine/policy/paths.h"
#include "platform/scan.h"

/* Returns root with those names, and with the directories in which it has looked for them. */
const struct scan_entry *search_root(struct paths *paths, const char *root);
/* Whether the name could be a protected one, or mark a repository. */
bool search_wants(const char *name);
/* Whether the directory is as deep as the search goes. */
bool search_ends_at(const struct scan_entry *directory);
