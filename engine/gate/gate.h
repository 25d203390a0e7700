/* gate.h: whether an agent's call may run, and whether inside the sandbox. */
#pragma once

#include "engine/events/question.h"
#include "engine/policy/verdict.h"

struct call {
	const char *command;
	const char *directory; /* where it starts; absolute */
	bool retry;	       /* dangerouslyDisableSandbox */
	strings hosts;
	const cJSON *parameters; /* the agent's other ones, or NULL */
	bool never_excluded;
};

struct ruling {
	struct verdict verdict;
	bool sandboxed;
	bool unavailable;   /* denied because it needs a sandbox, and none can be built */
	bool expires;	    /* an unanswered prompt turns into No */
	bool reviewable;    /* it asks only for want of an allow rule, so the reviewer may answer */
	bool bot_would_run; /* ... and under a chat bot's .env it runs, if no session is open */
	strings rules;	    /* allow rules that would spare the next prompt; none if none would */
	strings prefix_rules; /* wider ones to the same end; may be none */
};

/* unavailable: why no sandbox can be built here, or NULL. */
struct ruling gate_rule(struct arena *arena, const struct settings *settings,
			const struct call *call, const char *unavailable);
/* Tries the kernel, where the answer matters: why no sandbox can be built, or NULL. */
const char *gate_probe(struct arena *arena, const struct settings *settings);
/* Whether nothing may run where none can be built. */
bool gate_requires_sandbox(const struct settings *settings);
bool gate_would_exclude(const struct settings *settings, const char *command);

/* The prompt for a ruling that asks. */
struct question gate_question(const struct call *call, const struct ruling *ruling);
bool gate_remember(const struct settings *settings, const strings *rules, struct error *err);
