/* hook_protocol.c: what each agent says to its hook, and the form of the answer. */
#include "engine/agents/hook_protocol.h"

#include <stdio.h>

#include "platform/base/text.h"

enum { MAX_FIELDS = 256 };

/* They come too late to stop a call, or after the event that can. */
#define LATER_EVENTS "PostToolUse PostToolUseFailure PermissionRequest PermissionDenied AfterTool"

#define OTHER_TOOLS "Read Write Edit NotebookEdit Glob Grep WebFetch WebSearch Agent Task Skill"

static bool has_repeated_name(const cJSON *object) {
	json_each (member, object)
		if (json_get(object, member->string) != member)
			return true;
	return false;
}

static enum agent_id guess_agent(const cJSON *json) {
	const struct known_agent *gemini = &known_agents[AGENT_GEMINI];

	if (text_equal(json_text(json, "hook_event_name"), gemini->event) ||
	    text_equal(json_text(json, "tool_name"), gemini->tool))
		return AGENT_GEMINI;
	return json_get(json, "turn_id") != NULL ? AGENT_CODEX : AGENT_CLAUDE;
}

static bool refuse_shape(struct error *err, const char *what, const char *name) {
	error_set(err, 0, "the call is blocked: the hook does not know the %s \"%s\"", what, name);
	return error_cure(err, "check the hook's --agent and matcher: cordon hook --install sets "
			       "both; a new release of the agent may need a newer Cordon");
}

static bool read_tool(struct hook_request *request, const char *tool, struct error *err) {
	const cJSON *input = request->input;
	bool has_command = json_get(input, "command") != NULL || json_get(input, "cmd") != NULL;

	if (text_equal(tool, known_agents[request->agent].tool) ||
	    (request->agent == AGENT_CLAUDE && text_equal(tool, "Monitor") && has_command))
		request->kind = HOOK_CALL;
	else if (request->agent == AGENT_CODEX && text_equal(tool, "apply_patch"))
		request->kind = HOOK_PATCH;
	else /* with a command, it may be a shell under a new name */
		return !has_command || text_among(tool, OTHER_TOOLS) || text_starts(tool, "mcp_") ||
		       refuse_shape(err, "tool", tool);

	if (cJSON_GetArraySize(input) > MAX_FIELDS)
		return error_set(err, 0, "the hook's tool_input has over %d fields", MAX_FIELDS);
	request->text = json_text(input, "command");
	return (request->text != NULL && !has_repeated_name(input)) ||
	       error_set(err, 0, "the hook's input needs exactly one tool_input.command, as text");
}

bool hook_request_read(struct hook_request *request, const cJSON *json, enum agent_id agent,
		       struct error *err) {
	const char *tool = json_text(json, "tool_name");

	agent = agent < AGENT_COUNT ? agent : guess_agent(json);
	const char *before = known_agents[agent].event;
	const char *event = json_text(json, "hook_event_name") ?: before;
	*request =
		(struct hook_request){HOOK_OTHER, agent, json, json_get(json, "tool_input"), event};
	if (before == NULL) {
		error_set(err, 0, "%s calls no hook: Cordon is its shell",
			  known_agents[agent].title);
		return error_cure(err, "to set that up: cordon hook --install --agent %s",
				  known_agents[agent].name);
	}
	if (text_among(event, "SessionStart SubagentStart")) {
		request->kind = HOOK_START;
		return true;
	}
	if (text_equal(event, "DirectoryAdded") && json_text(json, "directory") != NULL) {
		request->kind = HOOK_DIRECTORY_ADDED;
		request->text = json_text(json, "directory");
		return true;
	}
	if (tool == NULL) {
		error_set(err, 0, "the hook's input is not a JSON object with a tool_name");
		return error_cure(err,
				  "an agent calls this; to set that up: cordon hook --install");
	}
	if (text_equal(event, before))
		return read_tool(request, tool, err);
	return text_among(event, LATER_EVENTS) || refuse_shape(err, "event", event);
}

static cJSON *start_output(cJSON *reply, const struct hook_request *request) {
	cJSON *output = json_object_at(reply, "hookSpecificOutput");

	json_put_text(output, "hookEventName", request->event);
	return output;
}

void hook_reply(const struct hook_request *request, enum decision decision, const char *reason,
		const char *command) {
	auto_arena struct arena arena = {0};
	auto_json cJSON *reply = must(cJSON_CreateObject());
	cJSON *output = start_output(reply, request);
	bool gemini = request->agent == AGENT_GEMINI;

	if (!gemini) {
		json_put_text(output, "permissionDecision", decision_name(decision));
		json_put_text(output, "permissionDecisionReason", text_escape(&arena, reason));
	} else if (decision == DENY) {
		json_put_text(reply, "decision", decision_name(decision));
		json_put_text(reply, "reason", text_escape(&arena, reason));
	}
	if (command != NULL) {
		cJSON *input = must(cJSON_Duplicate(request->input, true));

		cJSON_ReplaceItemInObjectCaseSensitive(input, "command",
						       cJSON_CreateString(command));
		cJSON_AddItemToObject(output, gemini ? "tool_input" : "updatedInput", input);
	}
	puts(json_print(&arena, reply));
}

void hook_reply_with_context(const struct hook_request *request, const char *text) {
	auto_arena struct arena arena = {0};
	auto_json cJSON *reply = must(cJSON_CreateObject());

	json_put_text(start_output(reply, request), "additionalContext", text);
	puts(json_print(&arena, reply));
}
