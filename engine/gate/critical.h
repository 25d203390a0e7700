/* critical.h: removals that always prompt: of /, a top-level directory, home or the project. */
#pragma once

#include "engine/gate/analysis.h"

/* An operand of rm or rmdir that may name a critical path, as written; or NULL. */
const char *critical_find_removal(const struct analysis *analysis);
