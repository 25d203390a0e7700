/* report.c: telling the person, the agent, the session and the log what happened. */
#include "engine/run/report/report.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/events/log.h"
#include "engine/events/redact.h"
#include "engine/session/client.h"
#include "engine/settings/describe.h"
#include "platform/base/text.h"

enum { MAX_LABEL = 300, MAX_PRINTED = 50 };
enum { MAX_KEPT = 4096, MAX_KEPT_BYTES = 1 << 20 }; /* of each quota */

/* The user's own shell may have expanded a secret into the command line, and so into a path. */
const char *report_redact(struct arena *arena, const struct report *report, const char *text) {
	settings_each_written (entry, report->settings->initial, KEY_CREDENTIAL_VARIABLES)
		text = redact_secret(arena, text, entry->name != NULL ? getenv(entry->name) : NULL);
	if (report->secrets != NULL)
		vec_each (swap, &report->secrets->injection.swaps)
			text = redact_secret(arena, text, (*swap)->secret);
	return redact_guessed(arena, text);
}

const char *report_label(struct report *report) {
	auto_arena struct arena arena = {0};
	const char *label = report->label;

	if (label != NULL)
		return label;
	label = report_redact(
		&arena, report,
		arena_strndup(&arena, report->command, strnlen(report->command, 8192)));
	label = arena_printf(&report->arena, "%.*s%s", MAX_LABEL, label,
			     strlen(label) > MAX_LABEL ? "..." : "");
	if (report->secrets != NULL)
		report->label = label;
	return label;
}

struct event report_event(struct arena *arena, struct report *report, struct event event,
			  const struct entry *rule) {
	event.time = time(NULL);
	event.pid = getpid();
	event.run = report->began;
	event.command = report_label(report);
	event.target = report_redact(arena, report, event.target);
	if (event.path != NULL)
		event.path = report_redact(arena, report, event.path);
	event.process = event.process ?: "";
	if (rule != NULL)
		event.rule = entry_origin(arena, report->settings->initial, rule, ", ");
	return event;
}

static void log_note(struct report *report, enum event_kind kind, const char *text) {
	auto_arena struct arena arena = {0};
	struct event event = {.kind = kind, .verdict = VERDICT_NOTE, .target = "", .reason = text};

	event = report_event(&arena, report, event, NULL);
	report->log_error = log_append(report->settings->initial->places.log, &event);
}

/* Once the log takes lines again, it says how many it lacks. */
static void log_gap(struct report *report) {
	if (report->unlogged == 0)
		return;

	auto_free char *text = xprintf("%zu %s not be logged: %s", report->unlogged,
				       report->unlogged == 1 ? "event could" : "events could",
				       strerror(report->log_error));
	log_note(report, EVENT_GUARD, text);
	if (report->log_error == 0)
		report->unlogged = 0;
}

void report_log(struct report *report, const struct event *event) {
	log_gap(report);

	int code = log_append(report->settings->initial->places.log, event);
	if (code != 0) {
		report->unlogged++;
		report->log_error = code;
	}
}

/* Whether key is new, and the quota has room for it. */
static bool admit(struct report *report, struct quota *quota, const char *key) {
	if (map_get(&report->seen, key) != NULL)
		return false;
	if (quota->count == MAX_KEPT || quota->bytes > MAX_KEPT_BYTES) {
		quota->dropped++;
		return false;
	}
	quota->count++;
	quota->bytes += strlen(key);
	return map_mark(&report->arena, &report->seen, key);
}

bool report_first_time(struct report *report, const char *key) {
	return admit(report, &report->other_keys, key);
}

/* A proposal with a secret in it is left out: with "[hidden]" in its place it would be wrong. */
static void add_cure(struct arena *arena, const struct report *report,
		     const struct violation *violation, struct event *event) {
	const struct proposal *proposal = &violation->proposal;
	const char *whole = proposal->create ?: proposal->value;

	if (proposal->value != NULL && text_equal(report_redact(arena, report, whole), whole)) {
		event->proposal.key = keys[proposal->key].name;
		event->proposal.value = proposal->value;
		event->proposal.create = proposal->create;
	} else if (proposal->value == NULL && violation->cure != NULL) {
		event->cure = report_redact(arena, report, violation->cure);
	}
}

void report_violation(struct report *report, const struct violation *violation,
		      struct event event) {
	auto_arena struct arena scratch = {0};
	const struct proposal *proposal = &violation->proposal;
	struct arena *arena = &report->arena;

	add_cure(&scratch, report, violation, &event);

	if (admit(report, &report->refusals[event.kind], violation->line)) {
		vec_push(arena, &report->violations,
			 (struct violation){arena_copy(arena, violation->line),
					    arena_copy(arena, violation->what),
					    arena_copy(arena, violation->cure),
					    proposal_copy(arena, proposal), violation->inferred,
					    violation->about_path,
					    arena_copy(arena, violation->removed_from)});
		report_log(report, &event);
	}
	client_report(report->client, &event);
}

void report_retract(struct report *report, const char *line) {
	size_t kept = 0;

	vec_each (violation, &report->violations)
		if (!text_equal(violation->line, line))
			report->violations.items[kept++] = *violation;
	report->violations.count = kept;
}

void report_remark(struct report *report, const char *format, ...) {
	va_list args;

	va_start(args, format);
	vec_push(&report->arena, &report->remarks, arena_vprintf(&report->arena, format, args));
	va_end(args);
}

void report_warning(struct report *report, const char *path, const char *format, ...) {
	auto_arena struct arena arena = {0};
	va_list args;

	va_start(args, format);
	const char *note = arena_vprintf(&arena, format, args);
	va_end(args);
	if (!warnings_add(&report->warnings, format, path, note))
		return;

	struct event event = report_event(&arena, report,
					  (struct event){.kind = EVENT_GUARD,
							 .verdict = VERDICT_NOTE,
							 .target = path,
							 .reason = note},
					  NULL);

	report_log(report, &event);
	client_report(report->client, &event);
}

void report_left_running(struct report *report, const char *names, int count) {
	report_remark(report,
		      "ended %d process%s that the command left running (%s); to keep a server, "
		      "run it in the foreground of a command of its own",
		      count, count == 1 ? "" : "es", names);
}

/* Runs have a file of their own, so that they neither crowd the log nor surprise its readers. */
static void report_run(struct report *report, struct event event) {
	auto_arena struct arena arena = {0};

	event.kind = EVENT_RUN;
	event.verdict = VERDICT_NOTE;
	event.target = event.reason = "";
	event = report_event(&arena, report, event, NULL);
	log_append(report->settings->initial->places.runs, &event);
	client_report(report->client, &event);
}

void report_start(struct report *report) {
	report_run(report, (struct event){.open = true});
}

void report_end(struct report *report, int status) {
	uint64_t now = event_clock();

	client_join(report->client); /* a panel may have opened in the last second */
	report_run(report,
		   (struct event){.exit_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status)
								     : WEXITSTATUS(status),
				  .duration_ms = now > report->began ? now - report->began : 0});
}

void report_verdict(struct report *report, const struct verdict *verdict, bool sandboxed) {
	auto_arena struct arena arena = {0};
	struct event event = {
		.kind = EVENT_COMMAND,
		.verdict = verdict->decision == ALLOW ? VERDICT_ALLOW : VERDICT_DENY,
		.target = report_label(report),
		.reason = report_redact(&arena, report, verdict->reason),
		.sandboxed = sandboxed,
	};

	event = report_event(&arena, report, event, verdict->entry);
	report_log(report, &event);
	client_report(report->client, &event);
}

static bool is_ignored(const struct report *report, const struct violation *violation) {
	settings_each (entry, report->settings->initial, KEY_IGNORE_VIOLATIONS)
		if ((text_equal(entry->name, "*") ||
		     strstr(report->command, entry->name) != NULL) &&
		    strstr(violation->line, entry->text) != NULL)
			return true;
	return false;
}

static size_t dropped_refusals(const struct report *report) {
	size_t count = 0;

	for (size_t kind = 0; kind < COUNT(report->refusals); kind++)
		count += report->refusals[kind].dropped;
	return count;
}

static void print_violations(struct report *report, bool only_paths) {
	struct map said = {0}; /* one path may have been refused to several calls */
	size_t count = 0;

	vec_each (violation, &report->violations) {
		if (report->quiet || (only_paths && !violation->about_path) ||
		    is_ignored(report, violation))
			continue;
		if (map_mark(&report->arena, &said, violation->what) && ++count <= MAX_PRINTED)
			say("blocked %s", violation->what);
		if (count <= MAX_PRINTED && violation->cure != NULL &&
		    map_mark(&report->arena, &said, violation->cure))
			say("  %s", violation->cure);
	}
	if (count > MAX_PRINTED)
		say("and %zu more refusals; to see them: cordon log", count - MAX_PRINTED);
}

void report_print_violations(struct report *report) {
	print_violations(report, false);
}

void report_print_paths(struct report *report) {
	print_violations(report, true);
}

void report_print_notes(struct report *report) {
	strings warnings = report_warning_lines(report);

	if (report->quiet)
		return;
	if (dropped_refusals(report) > 0)
		say("%zu further refusals were only counted", dropped_refusals(report));
	for (size_t i = 0; i < report->remarks.count && i < MAX_PRINTED; i++)
		say("%s", report->remarks.items[i]);
	if (report->remarks.count > MAX_PRINTED)
		say("and %zu more remarks; for the hosts: cordon log",
		    report->remarks.count - MAX_PRINTED);
	vec_each (warning, &warnings) /* last, where they stay in sight */
		say("%s", *warning);
}

strings report_warning_lines(struct report *report) {
	return warnings_lines(&report->arena, &report->warnings);
}

strings report_violation_lines(struct report *report, bool with_inferred) {
	strings lines = {0};

	vec_each (violation, &report->violations) {
		char *line = text_escape(&report->arena, violation->line);

		/* A path could otherwise close the block that these stand in. */
		for (char *bracket = line; (bracket = strpbrk(bracket, "<>")) != NULL;)
			*bracket = '?';
		if ((with_inferred || !violation->inferred) && !is_ignored(report, violation))
			vec_push(&report->arena, &lines, line);
	}
	return lines;
}

void report_finish(struct report *report) {
	auto_arena struct arena arena = {0};

	log_gap(report);
	for (enum event_kind kind = 0; kind < COUNT(report->refusals); kind++)
		if (report->refusals[kind].dropped > 0)
			log_note(report, kind,
				 arena_printf(&arena, "%zu further refusals are not logged",
					      report->refusals[kind].dropped));
	if (report->other_keys.dropped > 0)
		log_note(report, EVENT_HOST,
			 arena_printf(&arena, "%zu further events are not logged",
				      report->other_keys.dropped));
	/* Inside another sandbox the log is always out of reach, which is no news. */
	if (report->unlogged > 0 && (report->log_error == ENOSPC || report->log_error == EDQUOT ||
				     report->log_error == EFBIG))
		say_unless(report->quiet,
			   "the log lacks %zu of this run's events: %s; make room for %s",
			   report->unlogged, strerror(report->log_error),
			   log_file(&arena, report->settings->initial->places.log, 0));
}

void report_free(struct report *report) {
	warnings_free(&report->warnings);
	arena_free(&report->arena);
}
