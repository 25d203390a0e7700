/* prompts.c: passing a session's prompts to the client, and taking its answers. */
#include "tui/serve/prompts.h"

#include <inttypes.h>
#include <string.h>

#include "engine/explain/cure.h"
#include "engine/session/queue.h"
#include "engine/session/target.h"
#include "platform/base/text.h"

#define PROMPT_ID "prompt-"

/* The command saves a rule for the whole host in its usual file; any other is ours to save. */
static enum answer save_rule(const struct settings *settings, const struct question *question,
			     enum scope scope, const char *entry, enum answer answer) {
	bool allows = answer != ANSWER_NEVER;
	struct error err;

	if (question->can_remember &&
	    !hosts_remember(settings, answer_scope(settings, question, scope), entry, allows, &err))
		say_error(&err);
	return answer_without_rule(answer);
}

static void answer_for_target(struct session *session, const struct settings *settings,
			      const struct session_prompt *prompt, const cJSON *result,
			      enum answer answer) {
	auto_arena struct arena arena = {0};
	unsigned target =
		json_get(result, "target") == NULL
			? TARGET_HOST
			: text_index(json_text(result, "target"), target_names, TARGET_COUNT);
	unsigned scope = json_get(result, "scope") == NULL
				 ? SCOPE_LOCAL
				 : text_index(json_text(result, "scope"), scope_names, SCOPE_COUNT);
	const char *entry =
		target < TARGET_COUNT ? target_entry(&arena, &prompt->question, target) : NULL;

	if (entry == NULL || scope < SCOPE_LOCAL || scope > SCOPE_USER) {
		say("an answer counts as no: its target must be among the prompt's targets, and "
		    "its scope local, project or user");
		session_answer(session, prompt->id, ANSWER_NO);
		return;
	}
	if (answer_saves_rule(answer))
		answer = save_rule(settings, &prompt->question, scope, entry, answer);
	session_answer_for(session, prompt->id, answer, entry);
}

/* Anything but a clear Yes, an error too, is a No. */
void prompts_take_answer(struct session *session, const struct settings *settings,
			 const cJSON *message) {
	const char *id = json_text_or_empty(message, "id");
	const cJSON *result = json_get(message, "result");
	enum answer answer = answer_find(json_text(result, "answer")) ?: ANSWER_NO;
	const struct session_prompt *prompt = NULL;
	uint64_t number;

	if (text_starts(id, PROMPT_ID) && text_number(id + strlen(PROMPT_ID), UINT64_MAX, &number))
		prompt = session_find_prompt(session, number);
	if (prompt == NULL)
		return;
	if (prompt->question.kind == QUESTION_HOST &&
	    (json_get(result, "target") != NULL || json_get(result, "scope") != NULL))
		answer_for_target(session, settings, prompt, result, answer);
	else
		session_answer(session, prompt->id, answer);
}

static void put_targets(cJSON *params, const struct question *question) {
	auto_arena struct arena arena = {0};

	for (enum answer_target target = 0; target < TARGET_COUNT; target++) {
		const char *entry = target_entry(&arena, question, target);

		if (entry != NULL)
			json_put_text(json_object_at(params, "targets"), target_names[target],
				      entry);
	}
}

void prompts_send(struct rpc *rpc, const struct session_prompt *prompt, const cJSON *call) {
	auto_free char *id = xprintf(PROMPT_ID "%" PRIu64, prompt->id);
	cJSON *params = question_to_json(&prompt->question);

	put_targets(params, &prompt->question);
	/* Clients switch on the kind, and one that knows no requests can ask about the host. */
	if (prompt->question.kind == QUESTION_REQUEST)
		cJSON_ReplaceItemInObject(params, "kind", json_string("host"));
	cJSON_AddItemToObject(params, "call",
			      call != NULL ? cJSON_Duplicate(call, false) : cJSON_CreateNull());
	rpc_call(rpc, id, "prompt", params);
}

void prompts_withdraw(struct rpc *rpc, const struct session_prompt *prompt) {
	auto_free char *id = xprintf(PROMPT_ID "%" PRIu64, prompt->id);
	cJSON *params = must(cJSON_CreateObject());

	json_put_text(params, "id", id);
	rpc_call(rpc, NULL, "promptWithdrawn", params);
}
