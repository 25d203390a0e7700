/* report.c: telling the person, the agent, the session and the log what happened. */
#include "engine/run/report.h"

#include <string.h>
#include <unistd.h>

#include "engine/events/log.h"
#include "engine/events/redact.h"
#include "engine/session/client.h"
#include "engine/settings/describe.h"
#include "platform/base/text.h"

enum { MAX_LABEL = 300, MAX_PRINTED = 50, MAX_NOTES = 200, MAX_SEEN = 4096 };

/* The user's own shell may have expanded a secret into the command line, and so into a path. */
static const char *redact(struct arena *arena, const struct report *report, const char *text) {
	for (const struct entry *entry = report->settings->initial->first[KEY_CREDENTIAL_VARIABLES];
	     entry != NULL; entry = entry->next)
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
	label = redact(&arena, report,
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
	event.command = report_label(report);
	event.target = redact(arena, report, event.target);
	event.process = event.process ?: "";
	if (rule != NULL)
		event.rule = entry_origin(arena, report->settings->initial, rule, ", ");
	return event;
}

void report_log(const struct report *report, const struct event *event) {
	log_append(report->settings->initial->places.log, event);
}

bool report_first_time(struct report *report, const char *key) {
	return report->seen.count < MAX_SEEN && map_mark(&report->arena, &report->seen, key);
}

void report_violation(struct report *report, const struct violation *violation,
		      struct event event) {
	const struct proposal *proposal = &violation->proposal;
	struct arena *arena = &report->arena;

	if (report_first_time(report, violation->line)) {
		vec_push(arena, &report->violations,
			 (struct violation){arena_copy(arena, violation->line),
					    arena_copy(arena, violation->what),
					    arena_copy(arena, violation->cure),
					    proposal_copy(arena, proposal)});
		report_log(report, &event);
	}
	if (proposal->value != NULL) {
		event.proposal.key = keys[proposal->key].name;
		event.proposal.value = proposal->value;
		event.proposal.create = proposal->create;
	}
	client_report(report->client, &event);
}

void report_remark(struct report *report, const char *format, ...) {
	va_list args;

	va_start(args, format);
	vec_push(&report->arena, &report->notes, arena_vprintf(&report->arena, format, args));
	va_end(args);
}

void report_note(struct report *report, const char *path, const char *format, ...) {
	auto_arena struct arena arena = {0};
	va_list args;

	va_start(args, format);
	const char *note = arena_vprintf(&arena, format, args);
	va_end(args);
	if (report->notes.count >= MAX_NOTES || !report_first_time(report, note))
		return;

	struct event event = report_event(&arena, report,
					  (struct event){.kind = EVENT_GUARD,
							 .verdict = VERDICT_NOTE,
							 .target = path,
							 .reason = note},
					  NULL);
	report_remark(report, "%s", note);
	report_log(report, &event);
	client_report(report->client, &event);
}

void report_verdict(struct report *report, const struct verdict *verdict, bool sandboxed) {
	auto_arena struct arena arena = {0};
	struct event event = {
		.kind = EVENT_COMMAND,
		.verdict = verdict->decision == ALLOW ? VERDICT_ALLOW : VERDICT_DENY,
		.target = report_label(report),
		.reason = redact(&arena, report, verdict->reason),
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

void report_print_violations(struct report *report) {
	struct map said = {0}; /* one path may have been refused to several calls */
	size_t count = 0;

	vec_each (violation, &report->violations) {
		if (report->quiet || is_ignored(report, violation))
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

void report_print_notes(const struct report *report) {
	vec_each (note, &report->notes)
		say_unless(report->quiet, "%s", *note);
}

strings report_violation_lines(struct report *report) {
	strings lines = {0};

	vec_each (violation, &report->violations) {
		char *line = text_escape(&report->arena, violation->line);

		/* A path could otherwise close the block that these stand in. */
		for (char *bracket = line; (bracket = strpbrk(bracket, "<>")) != NULL;)
			*bracket = '?';
		if (!is_ignored(report, violation))
			vec_push(&report->arena, &lines, line);
	}
	return lines;
}

void report_free(struct report *report) {
	arena_free(&report->arena);
}
