/* refusal.h: one refused path, traced or inferred: its rule, its cure and its record. */
#pragma once

#include "engine/run/report/report.h"

struct refusal {
	const char *path; /* real */
	enum file_intent intent;
	const char *call, *process; /* NULL if it is inferred from the output */
	bool renames;		    /* the call would give path another name */
	struct verdict verdict;
	bool futile; /* it would have failed outside too */
};

/* Fills in the verdict. Returns whether the sandbox makes such a call fail. */
bool refusal_judge(struct arena *arena, const struct paths *paths, struct refusal *refusal);
/* Whether the call would have worked outside. If not, no setting is to blame. */
bool refusal_was_possible(struct arena *arena, const struct refusal *refusal);
void refusal_report(struct report *report, const struct paths *paths,
		    const struct refusal *refusal);

/* At exit: a traced removal is judged as it starts, before it is known how far it got. */
void refusals_name_half_removed(struct report *report, const struct paths *paths);
