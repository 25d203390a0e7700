/* staged_run.h: a run's part in holding back its command's writes. */
#pragma once

#include "engine/changes/stage.h"
#include "engine/policy/paths.h"
#include "engine/run/report/excerpts.h"
#include "engine/run/report/report.h"

struct staged_run {
	struct stage *stage; /* NULL unless it is open */
	struct staged_places places;
	strings read_only; /* what the sandbox could not stage */
	bool is_settled;   /* no apply is unfinished in it */
	bool has_changes;  /* once the run has ended */
};

/* Takes the stage of that name, and returns the paths for a command in it; or NULL. */
struct paths *staged_run_begin(struct staged_run *staged, const struct settings *settings,
			       const char *name, const char *label, struct error *err);
/* Adds to a plan that is complete otherwise. */
void staged_run_plan(const struct staged_run *staged, struct paths *paths, struct plan *plan);
/* Names the limits of staging that the command may have met. */
void staged_run_explain(const struct staged_run *staged, struct report *report,
			const struct excerpts *excerpts, bool failed);
/* Lets go of the stage, if it is open. Call once the command has ended. */
void staged_run_end(struct staged_run *staged);
