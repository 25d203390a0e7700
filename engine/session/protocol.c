/* protocol.c: the messages between a session and one command, as JSON. */
#include "engine/session/protocol.h"

#include <string.h>
#include <unistd.h>

#include "engine/events/event.h"
#include "engine/session/state.h"
#include "platform/base/base64.h"
#include "platform/base/text.h"
#include "platform/base/text_id.h"

enum { PROTOCOL_VERSION = 1 };

static const char *const type_names[] = {"hello", "ask",     "event",	"state",  "answer", "close",
					 "stop",  "publish", "rejudge", "forget", "news"};

static void put_state(cJSON *json, const struct shared_state *state) {
	auto_arena struct arena arena = {0};

	json_put_strings(json, "approved", &state->approved);
	json_put_strings(json, "readOnly", &state->read_only);
	json_put_strings(json, "directories", &state->directories);
	json_put_text(json, "mode", state->mode);
	json_put_text(json, "where", state->where);
	cJSON_AddBoolToObject(json, "allowBypass", state->allow_bypass);
	json_put_text(json, "key",
		      base64_encode(&arena, state->key, sizeof(state->key), BASE64_URL));
}

cJSON *message_to_json(const struct message *message) {
	cJSON *json = must(cJSON_CreateObject());

	json_put_text(json, "type", type_names[message->type]);
	switch (message->type) {
	case MESSAGE_HELLO:
		json_put_count(json, "v", PROTOCOL_VERSION);
		json_put_text(json, "project", message->project);
		json_put_text(json, "command", message->command);
		cJSON_AddBoolToObject(json, "traced", message->traced);
		json_put_count(json, "run", message->run);
		break;
	case MESSAGE_ASK:
		json_put_count(json, "id", message->id);
		cJSON_AddItemToObject(json, "question", question_to_json(message->question));
		break;
	case MESSAGE_REJUDGE:
		json_put_count(json, "id", message->id);
		break;
	case MESSAGE_EVENT:
	case MESSAGE_NEWS:
		cJSON_AddItemToObject(json, "event", event_to_json(message->event));
		break;
	case MESSAGE_STATE:
		json_put_count(json, "v", PROTOCOL_VERSION);
		put_state(json, message->state);
		break;
	case MESSAGE_ANSWER:
		json_put_count(json, "id", message->id);
		json_put_text(json, "answer", answer_name(message->answer));
		break;
	case MESSAGE_PUBLISH:
		json_put_count(json, "port", message->port);
		cJSON_AddBoolToObject(json, "wanted", message->wanted);
		break;
	case MESSAGE_CLOSE:
		json_put_text(json, "host", message->host);
		break;
	default:
		break;
	}
	return json;
}

static const struct shared_state *read_state(struct arena *arena, const cJSON *json) {
	auto_buffer struct buffer key = {0};
	struct shared_state *state = arena_new(arena, struct shared_state);
	const char *encoded = json_text_or_empty(json, "key");

	if (!base64_decode(&key, encoded, strlen(encoded)) || key.length != sizeof(state->key))
		return NULL;
	memcpy(state->key, key.data, key.length);
	state->approved = json_strings(arena, json, "approved");
	state->read_only = json_strings(arena, json, "readOnly");
	state->directories = json_strings(arena, json, "directories");
	state->mode = arena_copy(arena, json_text(json, "mode"));
	state->where = arena_copy(arena, json_text(json, "where"));
	state->allow_bypass = json_flag(json, "allowBypass");
	return state;
}

bool message_from_json(struct arena *arena, const cJSON *json, struct message *message) {
	bool our_version = json_count(json, "v") == PROTOCOL_VERSION;
	struct question *question;
	struct event *event;

	*message = (struct message){
		.type = text_index(json_text(json, "type"), type_names, MESSAGE_UNKNOWN),
		.project = arena_strdup(arena, json_text_or_empty(json, "project")),
		.command = arena_strdup(arena, json_text_or_empty(json, "command")),
		.host = arena_strdup(arena, json_text_or_empty(json, "host")),
		.traced = json_flag(json, "traced"),
		.wanted = json_flag(json, "wanted"),
		.port = (uint16_t)json_count(json, "port"),
		.run = json_count(json, "run"),
		.id = json_count(json, "id"),
		.answer = answer_find(json_text(json, "answer")),
	};
	switch (message->type) {
	case MESSAGE_HELLO:
		return our_version;
	case MESSAGE_ASK:
		message->question = question = arena_new(arena, struct question);
		*question = question_from_json(arena, json_get(json, "question"));
		return cJSON_IsObject(json_get(json, "question"));
	case MESSAGE_EVENT:
	case MESSAGE_NEWS:
		message->event = event = arena_new(arena, struct event);
		*event = event_from_json(arena, json_get(json, "event"));
		return cJSON_IsObject(json_get(json, "event"));
	case MESSAGE_STATE:
		return our_version && (message->state = read_state(arena, json)) != NULL;
	default:
		return json_text(json, "type") != NULL;
	}
}

const char *session_name(struct arena *arena, const struct places *places) {
	return arena_printf(arena, "cordon/%u/%s", geteuid(), places->project_id);
}

const char *session_name_for_worktrees(struct arena *arena, const struct places *places) {
	const char *common = places->git.common;

	return common != NULL ? arena_printf(arena, "cordon/%u/worktrees/%s", geteuid(),
					     text_id(arena, common))
			      : NULL;
}

const char *session_name_for_all(struct arena *arena) {
	return arena_printf(arena, "cordon/%u/all", geteuid());
}
