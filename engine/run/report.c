/* report.c: telling the person, the agent, the session and the log what was refused. */
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "engine/events/log.h"
#include "engine/run/parts.h"
#include "engine/secrets/scrub.h"
#include "platform/base/text.h"

enum { MAX_LABEL = 300, MAX_PRINTED = 50, MAX_NOTES = 200 };
enum { MIN_SECRET = 4, MIN_GUESSED_SECRET = 8 }; /* shorter ones would match by chance */

void run_say(const struct run *run, const char *format, ...) {
	auto_arena struct arena arena = {0};
	va_list args;

	va_start(args, format);
	if (!run->options->quiet)
		say("%s", arena_vprintf(&arena, format, args));
	va_end(args);
}

static const char *without(struct arena *arena, const char *text, const char *secret) {
	if (secret == NULL || strlen(secret) < MIN_SECRET || strstr(text, secret) == NULL)
		return text;

	auto_buffer struct buffer clean = {0};
	for (const char *found; (found = strstr(text, secret)) != NULL;
	     text = found + strlen(secret))
		buffer_printf(&clean, "%.*s[hidden]", (int)(found - text), text);
	buffer_add_text(&clean, text);
	return buffer_copy(arena, &clean);
}

static const char *without_secret_variables(struct arena *arena, const char *text) {
	for (char **variable = environ; *variable != NULL; variable++) {
		const char *equals = strchrnul(*variable, '=');
		const char *value = equals + (*equals == '=');

		if (strlen(value) < MIN_GUESSED_SECRET || value[0] == '/' ||
		    strstr(text, value) == NULL)
			continue;
		if (looks_secret(arena_strndup(arena, *variable, (size_t)(equals - *variable)),
				 value))
			text = without(arena, text, value);
	}
	return text;
}

/* Before a URL's "@" stands a password, a token, or a short name such as "git". */
static const char *without_url_logins(struct arena *arena, const char *text) {
	for (size_t done = 0; strstr(text + done, "://") != NULL;) {
		const char *login = strstr(text + done, "://") + strlen("://");
		const char *at = memrchr(login, '@', strcspn(login, "/ '\""));
		size_t length = at != NULL ? (size_t)(at - login) : 0;

		done = (size_t)(login - text);
		if (length > MIN_GUESSED_SECRET || memchr(login, ':', length) != NULL)
			text = arena_printf(arena, "%.*s[hidden]%s", (int)done, text, at);
	}
	return text;
}

/* The user's own shell may have expanded a secret into the command line, and so into a path. */
static const char *redact(struct arena *arena, const struct run *run, const char *text) {
	for (const struct entry *entry = run->settings->first[KEY_CREDENTIAL_VARIABLES];
	     entry != NULL; entry = entry->next)
		text = without(arena, text, entry->name != NULL ? getenv(entry->name) : NULL);
	vec_each (swap, &run->secrets.injection.swaps)
		text = without(arena, text, (*swap)->secret);
	return without_url_logins(arena, without_secret_variables(arena, text));
}

const char *run_label(struct run *run) {
	auto_arena struct arena arena = {0};
	const char *label = run->redacted_label;

	if (label != NULL)
		return label;
	label = redact(
		&arena, run,
		arena_strndup(&arena, run->options->label, strnlen(run->options->label, 8192)));
	label = arena_printf(&run->arena, "%.*s%s", MAX_LABEL, label,
			     strlen(label) > MAX_LABEL ? "..." : "");
	if (run->started) /* only then are all the secrets known */
		run->redacted_label = label;
	return label;
}

cJSON *event_create(struct run *run, const char *kind, const char *verdict, const char *target,
		    const char *process, const char *reason, const struct entry *rule) {
	auto_arena struct arena arena = {0};
	cJSON *event = must(cJSON_CreateObject());
	char stamp[32];
	struct tm parts;

	strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ",
		 gmtime_r(&(time_t){time(NULL)}, &parts));
	json_put_count(event, "v", LOG_VERSION);
	json_put_text(event, "time", stamp);
	json_put_count(event, "pid", (uint64_t)getpid());
	json_put_text(event, "command", run_label(run));
	json_put_text(event, "kind", kind);
	json_put_text(event, "verdict", verdict);
	json_put_text(event, "target", redact(&arena, run, target));
	json_put_text(event, "process", process);
	json_put_text(event, "reason", reason);
	json_put_text(event, "rule",
		      rule != NULL ? entry_origin(&arena, run->settings, rule, ", ") : NULL);
	return event;
}

bool run_first_time(struct run *run, const char *key) {
	return run->reported.count < MAX_VIOLATIONS && map_mark(&run->arena, &run->reported, key);
}

static const char *keep(struct run *run, const char *text) {
	return text != NULL ? arena_strdup(&run->arena, text) : NULL;
}

void run_add_violation(struct run *run, struct violation violation, cJSON *event) {
	if (run_first_time(run, violation.line)) {
		vec_push(&run->arena, &run->violations,
			 (struct violation){keep(run, violation.line), keep(run, violation.what),
					    keep(run, violation.cure), violation.key,
					    keep(run, violation.value),
					    keep(run, violation.create)});
		log_append(&run->settings->places, event);
	}
	if (violation.key != KEY_COUNT) {
		cJSON *proposal = json_object_at(event, "proposal");

		json_put_text(proposal, "key", keys[violation.key].name);
		json_put_text(proposal, "value", violation.value);
		json_put_text(proposal, "create", violation.create);
	}
	client_report(run->client, event);
	cJSON_Delete(event);
}

void run_add_note(struct run *run, const char *path, const char *note) {
	auto_json cJSON *event = event_create(run, "guard", "note", path, "", note, NULL);

	if (run->notes.count >= MAX_NOTES || !run_first_time(run, note))
		return;
	vec_push(&run->arena, &run->notes, keep(run, note));
	log_append(&run->settings->places, event);
	client_report(run->client, event);
}

void run_log_verdict(struct run *run, const struct verdict *verdict, bool sandboxed) {
	auto_arena struct arena arena = {0};
	auto_json cJSON *event =
		event_create(run, "command", decision_name(verdict->decision), run_label(run), "",
			     redact(&arena, run, verdict->reason), verdict->entry);

	cJSON_AddBoolToObject(event, "sandboxed", sandboxed);
	log_append(&run->settings->places, event);
	client_report(run->client, event);
}

static bool is_ignored(const struct run *run, const struct violation *violation) {
	settings_each (entry, run->settings, KEY_IGNORE_VIOLATIONS)
		if ((text_equal(entry->name, "*") ||
		     strstr(run->options->label, entry->name) != NULL) &&
		    strstr(violation->line, entry->text) != NULL)
			return true;
	return false;
}

void run_print_report(struct run *run) {
	struct map said = {0}; /* one path may have been refused to several calls */
	size_t count = 0;

	vec_each (violation, &run->violations) {
		if (run->options->agent_call || is_ignored(run, violation))
			continue;
		if (map_mark(&run->arena, &said, violation->what) && ++count <= MAX_PRINTED)
			run_say(run, "blocked %s", violation->what);
		if (count <= MAX_PRINTED && violation->cure != NULL &&
		    map_mark(&run->arena, &said, violation->cure))
			run_say(run, "  %s", violation->cure);
	}
	if (count > MAX_PRINTED)
		run_say(run, "and %zu more refusals; to see them: cordon log", count - MAX_PRINTED);
	vec_each (note, &run->notes)
		run_say(run, "%s", *note);
}

strings run_violation_lines(struct run *run) {
	strings lines = {0};

	vec_each (violation, &run->violations) {
		char *line = text_escape(&run->arena, violation->line);

		/* A path could otherwise close the block that these stand in. */
		for (char *bracket = line; (bracket = strpbrk(bracket, "<>")) != NULL;)
			*bracket = '?';
		if (!is_ignored(run, violation))
			vec_push(&run->arena, &lines, line);
	}
	return lines;
}
