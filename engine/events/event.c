/* event.c: an event as JSON, and as a line for a person. */
#include "engine/events/event.h"

#include "platform/base/text.h"

#define TIME_FORMAT "%Y-%m-%dT%H:%M:%SZ"

static const char *const kind_names[] = {"host",  "file", "socket", "command",
					 "guard", "port", "run",    "unknown"};
static const char *const verdict_names[] = {"allow", "deny", "failed", "note", "closed", "unknown"};

uint64_t event_clock(void) {
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

const char *event_verdict_name(enum event_verdict verdict) {
	return verdict_names[verdict];
}

bool event_is_listener(const struct event *event) {
	return event->kind == EVENT_PORT && event->verdict == VERDICT_NOTE;
}

static bool has_counts(const struct event *event) {
	return event->connection != 0 || event->verdict == VERDICT_CLOSED;
}

static void put_host(cJSON *json, const struct event *event) {
	if (event->host != NULL)
		json_put_text(json, "host", event->host);
	json_put_count(json, "port", event->port);
	if (event->address != NULL)
		json_put_text(json, "address", event->address);
	if (event->method != NULL) {
		json_put_text(json, "method", event->method);
		json_put_text(json, "path", event->path);
	}
	if (event->status != 0)
		json_put_count(json, "status", (uint64_t)event->status);
	if (has_counts(event)) {
		json_put_count(json, "sent", event->sent);
		json_put_count(json, "received", event->received);
	}
	if (event->connection != 0) {
		json_put_count(json, "connection", event->connection);
		cJSON_AddBoolToObject(json, "open", event->open);
	}
}

cJSON *event_to_json(const struct event *event) {
	cJSON *json = must(cJSON_CreateObject());
	char stamp[32];
	struct tm parts;

	strftime(stamp, sizeof(stamp), TIME_FORMAT, gmtime_r(&event->time, &parts));
	json_put_count(json, "v", EVENT_VERSION);
	json_put_text(json, "time", stamp);
	json_put_count(json, "pid", (uint64_t)event->pid);
	json_put_count(json, "run", event->run);
	json_put_text(json, "command", event->command);
	json_put_text(json, "kind", kind_names[event->kind]);
	json_put_text(json, "verdict", verdict_names[event->verdict]);
	json_put_text(json, "target", event->target);
	json_put_text(json, "process", event->process);
	json_put_text(json, "reason", event->reason);
	json_put_text(json, "rule", event->rule);
	if (event->kind == EVENT_HOST)
		put_host(json, event);
	if (event->kind == EVENT_PORT)
		json_put_count(json, "port", event->port);
	if (event->published != 0)
		json_put_count(json, "published", event->published);
	if (event->kind == EVENT_PORT || event->kind == EVENT_RUN)
		cJSON_AddBoolToObject(json, "open", event->open);
	if (event->kind == EVENT_RUN && !event->open) {
		json_put_count(json, "exit", (uint64_t)event->exit_status);
		json_put_count(json, "durationMs", event->duration_ms);
	}
	if (event->cure != NULL)
		json_put_text(json, "cure", event->cure);
	if (event->inferred)
		cJSON_AddTrueToObject(json, "inferred");
	if (event->kind == EVENT_COMMAND)
		cJSON_AddBoolToObject(json, "sandboxed", event->sandboxed);
	if (event->proposal.key != NULL) {
		cJSON *proposal = json_object_at(json, "proposal");

		json_put_text(proposal, "key", event->proposal.key);
		json_put_text(proposal, "value", event->proposal.value);
		json_put_text(proposal, "create", event->proposal.create);
	}
	return json;
}

struct event event_from_json(struct arena *arena, const cJSON *json) {
	const cJSON *proposal = json_get(json, "proposal");
	struct tm parts = {0};
	bool dated = strptime(json_text_or_empty(json, "time"), TIME_FORMAT, &parts) != NULL;
	struct event event = {
		.time = dated ? timegm(&parts) : 0,
		.pid = (pid_t)json_count(json, "pid"),
		.run = json_count(json, "run"),
		.kind = text_index(json_text(json, "kind"), kind_names, EVENT_UNKNOWN),
		.verdict = text_index(json_text(json, "verdict"), verdict_names, VERDICT_UNKNOWN),
		.command = json_text_or_empty(json, "command"),
		.target = json_text_or_empty(json, "target"),
		.process = json_text_or_empty(json, "process"),
		.reason = json_text_or_empty(json, "reason"),
		.rule = json_text(json, "rule"),
		.cure = json_text(json, "cure"),
		.address = json_text(json, "address"),
		.published = (uint16_t)json_count(json, "published"),
		.exit_status = (uint8_t)json_count(json, "exit"),
		.duration_ms = json_count(json, "durationMs"),
		.host = json_text(json, "host"),
		.port = (uint16_t)json_count(json, "port"),
		.connection = json_count(json, "connection"),
		.open = json_flag(json, "open"),
		.sent = json_count(json, "sent"),
		.received = json_count(json, "received"),
		.method = json_text(json, "method"),
		.path = json_text(json, "path"),
		.status = (int)(json_count(json, "status") % 1000),
		.inferred = json_flag(json, "inferred"),
		.sandboxed = json_flag(json, "sandboxed"),
		.proposal = {json_text(proposal, "key"), json_text_or_empty(proposal, "value"),
			     json_text(proposal, "create")},
	};

	return event_copy(arena, &event);
}

struct event event_copy(struct arena *arena, const struct event *event) {
	struct event copy = *event;
	const char **texts[] = {&copy.command,
				&copy.target,
				&copy.process,
				&copy.reason,
				&copy.rule,
				&copy.cure,
				&copy.host,
				&copy.address,
				&copy.proposal.key,
				&copy.proposal.value,
				&copy.proposal.create,
				&copy.method,
				&copy.path};

	for (size_t i = 0; i < COUNT(texts); i++)
		*texts[i] = arena_copy(arena, *texts[i]);
	return copy;
}

const char *event_time(struct arena *arena, const struct event *event, bool with_date) {
	struct tm parts;
	char text[32] = "?";

	if (event->time != 0 && localtime_r(&event->time, &parts) != NULL)
		strftime(text, sizeof(text), with_date ? "%F %T" : "%T", &parts);
	return arena_strdup(arena, text);
}

const char *event_subject(struct arena *arena, const struct event *event) {
	if (event->method == NULL)
		return event->target;
	return arena_printf(arena, "%s %s%s", event->method, event->target, event->path ?: "");
}

const char *event_line(struct arena *arena, const struct event *event) {
	auto_buffer struct buffer line = {0};

	buffer_printf(&line, "%s  %-6s %-7s %s", event_time(arena, event, true),
		      verdict_names[event->verdict], kind_names[event->kind],
		      event_subject(arena, event));
	if (event->process[0] != '\0')
		buffer_printf(&line, " (%s)", event->process);
	if (event->inferred)
		buffer_add_text(&line, " (inferred)");
	buffer_printf(&line, ": %s", event->reason);
	if (event->status != 0)
		buffer_printf(&line, ", status %d", event->status);
	if (event->rule != NULL)
		buffer_printf(&line, " [%s]", event->rule);
	if (has_counts(event))
		buffer_printf(&line, ", sent %s, received %s", size_text(arena, event->sent),
			      size_text(arena, event->received));
	if (event->kind != EVENT_COMMAND)
		buffer_printf(&line, ", in `%s`", event->command);
	return text_escape(arena, line.data);
}
