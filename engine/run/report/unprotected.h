/* unprotected.h: naming what changed in the paths that cordon.unprotect opens. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/run/report/report.h"

/* Every file in them. */
struct inventory {
	strings files;
	struct map versions; /* by path: text that differs once the file has changed */
	bool incomplete;
};

struct inventory unprotected_list(struct arena *arena, const struct paths *paths);
void unprotected_inspect(struct report *report, const struct paths *paths,
			 const struct inventory *before);
