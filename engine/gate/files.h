/* files.h: checks the files that a call names against deny rules and the read block. */
#pragma once

#include "engine/gate/analysis.h"

/* The Read or Edit deny rule that covers a file named in the call, or NULL. */
const struct entry *files_find_deny(const struct analysis *analysis);
/* A path outside the working directories that the call reads, or NULL. */
const char *files_find_outside_read(const struct analysis *analysis);
