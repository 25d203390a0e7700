/* report.h: telling the person, the agent, the session and the log what happened. */
#pragma once

#include "engine/events/event.h"
#include "engine/explain/propose.h"
#include "engine/policy/verdict.h"
#include "engine/run/live_settings.h"
#include "engine/run/report/warnings.h"
#include "engine/secrets/secrets.h"

/* One distinct refusal. */
struct violation {
	const char *line;	  /* for an agent: "deny network-outbound HOST:PORT (reason)" */
	const char *what;	  /* for a person */
	const char *cure;	  /* or NULL */
	struct proposal proposal; /* the setting that would cover it; none if its value is NULL */
	bool inferred;
	bool about_path;	  /* then line has no room for the rule and the cure */
	const char *removed_from; /* the directory, if it is a traced removal */
};

/* Each kind of record has its own, so that a flood of one kind costs none of another. */
struct quota {
	size_t count, bytes, dropped;
};

struct report {
	struct arena arena;
	const char *command; /* as a person would type it, secrets and all */
	uint64_t began;	     /* by event_clock() */
	bool quiet, for_model;
	const struct live_settings *settings;
	struct client *client;
	const struct secrets *secrets; /* NULL until they are known */

	const char *label;
	VEC(struct violation) violations;
	strings remarks;
	struct warnings warnings;
	struct map seen;
	struct quota refusals[EVENT_UNKNOWN], other_keys;
	size_t unlogged; /* events that the log did not take, and does not know of */
	int log_error;
};

const char *report_redact(struct arena *arena, const struct report *report, const char *text);
/* The command, shortened and without secrets. */
const char *report_label(struct report *report);
/* Fills in who and when, and takes the secrets out. rule may be NULL. */
struct event report_event(struct arena *arena, struct report *report, struct event event,
			  const struct entry *rule);
/* A log that cannot be written stops no command. */
void report_log(struct report *report, const struct event *event);
/* Whether this is the first time for key, within a bound. */
bool report_first_time(struct report *report, const char *key);

/* Counts and logs it if it is new, and tells the session in any case. */
void report_violation(struct report *report, const struct violation *violation, struct event event);
/* Leaves the violation with that line out of what is said at exit. */
void report_retract(struct report *report, const char *line);
/* For the person, at exit. */
void report_remark(struct report *report, const char *format, ...) PRINTF(2, 3);
/* A warning about a path, for the log and the session too. Each format is a kind of its own. */
void report_warning(struct report *report, const char *path, const char *format, ...) PRINTF(3, 4);
/* names has those of the first few. */
void report_left_running(struct report *report, const char *names, int count);
/* These two are for the list of runs and the session. status is as from wait(). */
void report_start(struct report *report);
void report_end(struct report *report, int status);
void report_verdict(struct report *report, const struct verdict *verdict, bool sandboxed);

/* Prints what was refused, each with its cure. */
void report_print_violations(struct report *report);
/* The same for paths alone. */
void report_print_paths(struct report *report);
/* Prints the remarks and the warnings. */
void report_print_notes(struct report *report);
strings report_warning_lines(struct report *report);
/* The lines for an agent, less those that ignoreViolations names. */
strings report_violation_lines(struct report *report, bool with_inferred);
/* After the last event: says what the log lacks. */
void report_finish(struct report *report);
void report_free(struct report *report);
