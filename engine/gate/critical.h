/* critical.h: removals that no rule approves, because one slip in them is a disaster. */
#pragma once

#include "engine/gate/analysis.h"

/* An operand of rm or rmdir that may name a critical path, as written; or NULL. */
const char *critical_find_removal(const struct analysis *analysis);
