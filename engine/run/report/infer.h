/* infer.h: naming refused paths without tracing, from what the command printed. */
#pragma once

#include "engine/run/report/excerpts.h"
#include "engine/run/report/report.h"

/* directory is where the command started. */
void infer_refusals(struct report *report, const struct paths *paths,
		    const struct excerpts *excerpts, const char *directory, bool failed);
