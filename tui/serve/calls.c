/* calls.c: the "run" method: its parameters, its output and its result as JSON-RPC. */
#include "tui/serve/calls.h"

#include <string.h>

#include "platform/base/file.h"
#include "platform/base/utf8.h"

static void put_bytes(cJSON *object, const char *name, const char *bytes, size_t size) {
	auto_buffer struct buffer text = {0};

	utf8_repair(&text, bytes, size);
	cJSON_AddStringToObject(object, name, buffer_text(&text));
}

static bool is_absent_or(const cJSON *params, const char *name,
			 cJSON_bool (*has_type)(const cJSON *)) {
	const cJSON *value = json_get(params, name);

	return value == NULL || cJSON_IsNull(value) || has_type(value);
}

static const char *check_params(const cJSON *params) {
	const char *command = json_text(params, "command");
	const char *directory = json_text(params, "cwd");

	if (command == NULL || strlen(command) > MAX_CALL_COMMAND)
		return "command must be text of under 128 KiB";
	if (!is_absent_or(params, "cwd", cJSON_IsString) ||
	    (directory != NULL && !is_directory(directory)))
		return "cwd must name a directory";
	if (!is_absent_or(params, "timeoutMs", cJSON_IsNumber) ||
	    cJSON_GetNumberValue(json_get(params, "timeoutMs")) < 0)
		return "timeoutMs must be a number, not below 0";
	if (!is_absent_or(params, "dangerouslyDisableSandbox", cJSON_IsBool) ||
	    !is_absent_or(params, "trace", cJSON_IsBool) ||
	    !is_absent_or(params, "stream", cJSON_IsBool))
		return "dangerouslyDisableSandbox, trace and stream must be true or false";

	bool listed = is_absent_or(params, "hosts", cJSON_IsArray);
	struct host_pattern pattern;
	json_each (host, json_get(params, "hosts"))
		listed &= cJSON_IsString(host) && host_pattern_parse(&pattern, host->valuestring);
	return listed ? NULL : "hosts must be a list of HOST, *.HOST or HOST:PORT";
}

static void on_output(void *context, const cJSON *id, const char *stream, const char *bytes,
		      size_t size) {
	cJSON *params = must(cJSON_CreateObject());

	cJSON_AddItemToObject(params, "id",
			      id != NULL ? cJSON_Duplicate(id, false) : cJSON_CreateNull());
	json_put_text(params, "stream", stream);
	put_bytes(params, "data", bytes, size);
	rpc_call(context, NULL, "output", params);
}

static void on_ended(void *context, const cJSON *id, const struct call_result *result) {
	cJSON *json = must(cJSON_CreateObject());

	json_put_count(json, "exitCode", (uint64_t)result->exit_code);
	cJSON_AddBoolToObject(json, "sandboxed", result->sandboxed);
	put_bytes(json, "stdout", buffer_text(result->out), result->out->length);
	put_bytes(json, "stderr", buffer_text(result->err), result->err->length);
	json_put_strings(json, "violations", &result->violations);
	json_put_text(json, "verdict", result->verdict);
	cJSON_AddBoolToObject(json, "truncated", result->truncated);
	cJSON_AddBoolToObject(json, "cancelled", result->cancelled);
	rpc_reply(context, id, json);
}

struct call_hooks calls_hooks(struct rpc *rpc) {
	return (struct call_hooks){rpc, on_output, on_ended};
}

void calls_start(struct rpc *rpc, struct call_pool *pool, const struct settings *settings,
		 const cJSON *id, const cJSON *params) {
	auto_arena struct arena arena = {0};
	const char *fault = check_params(params);
	struct call_request request = {
		.id = id,
		.command = json_text(params, "command"),
		.directory = json_text(params, "cwd"),
		.hosts = json_strings(&arena, params, "hosts"),
		.timeout_ms = json_count(params, "timeoutMs"),
		.retry = json_flag(params, "dangerouslyDisableSandbox"),
		.trace = json_flag(params, "trace"),
		.streams = json_flag(params, "stream"),
	};
	struct error err;

	if (fault != NULL)
		rpc_fail(rpc, id, RPC_PARAMS, "%s", fault);
	else if (call_pool_has(pool, id))
		rpc_fail(rpc, id, RPC_REQUEST, "a call with this id is still running");
	else if (!call_pool_start(pool, settings, &request, &err))
		rpc_fail(rpc, id, RPC_FAILED, "%s", err.text);
}
