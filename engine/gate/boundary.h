/* boundary.h: a chat bot's check that file commands stay in its approved directory. */
#pragma once

#include "engine/gate/analysis.h"

/* The reason to deny the call, or NULL. The settings must have an approved directory. */
const char *boundary_find_violation(const struct analysis *analysis);
