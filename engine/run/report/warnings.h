/* warnings.h: a run's warnings about paths, kept so that no flood hides one. */
#pragma once

#include "platform/base/map.h"

/* Zero-initialise one to start it. */
struct warnings {
	struct arena arena;
	struct map texts, paths, kinds;
	strings lines;
	size_t unlisted; /* for the log alone */
	size_t repeats;	 /* only counted */
};

/* Returns whether it is worth a line in the log.  kind is any text. */
bool warnings_add(struct warnings *warnings, const char *kind, const char *path, const char *text);
/* What to tell the person, with a count of the rest. */
strings warnings_lines(struct arena *arena, const struct warnings *warnings);
void warnings_free(struct warnings *warnings);
