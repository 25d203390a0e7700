/* question.c: what a person is asked, and what they can answer. */
#include "engine/events/question.h"

#include "platform/base/text.h"

static const char *const kind_names[] = {"host", "command", "request", "confirm"};
static const char *const answer_names[] = {"none", "no",  "never",  "reads",
					   "once", "yes", "always", "alwaysPrefix"};

const char *answer_name(enum answer answer) {
	return answer_names[answer];
}

enum answer answer_find(const char *name) {
	unsigned index = text_index(name, answer_names, COUNT(answer_names));

	return index < COUNT(answer_names) ? index : ANSWER_NO;
}

bool answer_saves_rule(enum answer answer) {
	return answer == ANSWER_NEVER || answer > ANSWER_YES;
}

enum answer answer_without_rule(enum answer answer) {
	if (!answer_saves_rule(answer))
		return answer;
	return answer == ANSWER_NEVER ? ANSWER_NO : ANSWER_YES;
}

struct question question_confirm(const char *title, strings lines, const char *text) {
	return (struct question){QUESTION_CONFIRM, .title = title, .text = text, .lines = lines};
}

struct question question_create_directory(struct arena *arena, const char *path) {
	strings lines = {0};

	vec_push(arena, &lines, path);
	vec_push(arena, &lines, "A write grant is skipped while its path does not exist.");
	return question_confirm("No such directory", lines, "Do you want to create it?");
}

bool question_is_about(const struct question *question, const char *host) {
	return question->kind == QUESTION_HOST && text_equal(question->host, host);
}

static void put_destination(cJSON *json, const struct question *question) {
	json_put_text(json, "host", question->host);
	json_put_count(json, "port", question->port);
	json_put_text(json, "process", question->process);
	json_put_text(json, "command", question->command);
}

static void put_request(cJSON *json, const struct question *question) {
	auto_free char *text = xprintf("Do you want to allow %s %s:%u%s?", question->method,
				       question->host, question->port, question->path);

	json_put_text(json, "method", question->method);
	json_put_text(json, "path", question->path);
	cJSON_AddBoolToObject(json, "writes", question->writes);
	json_put_text(json, "reason", question->reason);
	/* A session of an older release shows a kind that it does not know by this alone. */
	json_put_text(json, "question", text);
}

cJSON *question_to_json(const struct question *question) {
	cJSON *json = must(cJSON_CreateObject());

	json_put_text(json, "kind", kind_names[question->kind]);
	switch (question->kind) {
	case QUESTION_HOST:
		put_destination(json, question);
		cJSON_AddBoolToObject(json, "canLimitToReads", question->can_limit);
		cJSON_AddBoolToObject(json, "canNarrow", question->can_narrow);
		cJSON_AddBoolToObject(json, "needsUserScope", question->needs_user_scope);
		json_put_text(json, "file", question->file ?: "");
		break;
	case QUESTION_REQUEST:
		put_destination(json, question);
		put_request(json, question);
		break;
	case QUESTION_COMMAND:
		json_put_text(json, "command", question->command);
		json_put_text(json, "reason", question->reason);
		cJSON_AddBoolToObject(json, "sandboxed", question->sandboxed);
		json_put_strings(json, "hosts", &question->hosts);
		json_put_strings(json, "rules", &question->rules);
		json_put_strings(json, "prefixRules", &question->prefix_rules);
		break;
	case QUESTION_CONFIRM:
		json_put_text(json, "title", question->title);
		json_put_strings(json, "lines", &question->lines);
		json_put_text(json, "question", question->text);
		break;
	}
	cJSON_AddBoolToObject(json, "canRemember", question->can_remember);
	if (question->expires_ms > 0)
		json_put_count(json, "expiresMs", question->expires_ms);
	return json;
}

static const char *copy_text(struct arena *arena, const cJSON *json, const char *name) {
	return arena_strdup(arena, json_text_or_empty(json, name));
}

struct question question_from_json(struct arena *arena, const cJSON *json) {
	return (struct question){
		.kind = text_index(json_text(json, "kind"), kind_names, QUESTION_CONFIRM),
		.expires_ms = json_count(json, "expiresMs"),
		.can_remember = json_flag(json, "canRemember"),
		.command = copy_text(arena, json, "command"),
		.host = copy_text(arena, json, "host"),
		.process = copy_text(arena, json, "process"),
		.port = (uint16_t)json_count(json, "port"),
		.can_limit = json_flag(json, "canLimitToReads"),
		.can_narrow = json_flag(json, "canNarrow"),
		.needs_user_scope = json_flag(json, "needsUserScope"),
		.file = copy_text(arena, json, "file"),
		.method = copy_text(arena, json, "method"),
		.path = copy_text(arena, json, "path"),
		.writes = json_flag(json, "writes"),
		.reason = copy_text(arena, json, "reason"),
		.sandboxed = json_flag(json, "sandboxed"),
		.hosts = json_strings(arena, json, "hosts"),
		.rules = json_strings(arena, json, "rules"),
		.prefix_rules = json_strings(arena, json, "prefixRules"),
		.title = copy_text(arena, json, "title"),
		.text = copy_text(arena, json, "question"),
		.lines = json_strings(arena, json, "lines"),
	};
}

struct question question_copy(struct arena *arena, const struct question *question) {
	auto_json cJSON *json = question_to_json(question);
	struct question copy = question_from_json(arena, json);

	copy.key = arena_copy(arena, question->key);
	return copy;
}
