/* fix.h: the change to the settings that would cover a refusal which lies in the past. */
#pragma once

#include "engine/explain/propose.h"
#include "engine/policy/hosts.h"
#include "engine/session/history.h"

struct fix {
	struct proposal proposal; /* its value is NULL if no entry would do */
	bool done;
	const struct entry *deny; /* a rule on requests to delete instead; or NULL */
};

struct fix fix_find(struct arena *arena, const struct settings *settings,
		    const struct host_grants *grants, const struct event *event);
/* What its refusals proposed, less what is saved already and what names an address. */
proposals fixes_for_run(struct arena *arena, const struct settings *settings,
			const struct past_run *run);
