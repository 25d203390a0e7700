/* protections.h: the protected paths, and the gaps in them, as findings. */
#pragma once

#include "engine/explain/findings.h"

void findings_in_protections(struct arena *arena, findings *found, const struct paths *paths);
