/* hook.c: answering Claude Code's PreToolUse hook. */
#include "engine/agents/hook.h"

#include <stdio.h>
#include <sys/wait.h>

#include "engine/gate/gate.h"
#include "engine/session/arguments.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/process.h"

enum { MAX_REQUEST = 16 << 20, MAX_FIELDS = 256 };
enum { DEADLINE_SECONDS = 30 }; /* must be shorter than the agent's, which lets the call through */

static const char *quoted_own_path(struct arena *arena, struct error *err) {
	const char *path = process_own_path(arena);

	if (path != NULL && access(path, X_OK) == 0)
		return shell_quote(arena, path);
	error_set(err, 0, "cannot find Cordon's own executable");
	return NULL;
}

static bool has_repeated_name(const cJSON *object) {
	json_each (member, object)
		if (json_get(object, member->string) != member)
			return true;
	return false;
}

static const char *sandboxed_command(struct arena *arena, const char *self,
				     const struct settings *settings, const char *command) {
	strings options = {0};

	settings_add_arguments(arena, &options, settings->options);
	vec_each (directory, &settings->options->added_directories)
		vec_push(arena, &options, arena_printf(arena, "--add-dir=%s", *directory));
	vec_push(arena, &options, "-c");
	vec_push(arena, &options, command);
	vec_push(arena, &options, "--explain");
	return arena_printf(arena, "%s run --project %s %s", self,
			    shell_quote(arena, settings->places.working),
			    shell_join(arena, options.items));
}

static bool answer_call(struct arena *arena, const struct settings *settings,
			const struct call *call, struct error *err) {
	const char *unavailable = gate_probe(arena, settings);
	struct ruling ruling = gate_rule(arena, settings, call, unavailable);
	enum decision decision = ruling.verdict.decision;
	const char *reason = ruling.verdict.reason;
	const char *self = quoted_own_path(arena, err);

	if (self == NULL)
		return false;
	/* With the sandbox off, only a denial adds anything to the agent's own rules. */
	if (!settings_sandbox_enabled(settings) && decision != DENY)
		return true;
	if (decision == ALLOW && ruling.sandboxed)
		reason = "runs inside Cordon";
	else if (decision != DENY && unavailable != NULL)
		reason =
			arena_printf(arena, "runs WITHOUT a sandbox (%s); %s", unavailable, reason);

	auto_json cJSON *reply = must(cJSON_CreateObject());
	cJSON *output = json_object_at(reply, "hookSpecificOutput");
	json_put_text(output, "hookEventName", "PreToolUse");
	json_put_text(output, "permissionDecision", decision_name(decision));
	json_put_text(output, "permissionDecisionReason", text_escape(arena, reason));
	if (decision != DENY && ruling.sandboxed) {
		cJSON *input = must(cJSON_Duplicate(call->parameters, true));

		cJSON_ReplaceItemInObjectCaseSensitive(
			input, "command",
			cJSON_CreateString(
				sandboxed_command(arena, self, settings, call->command)));
		cJSON_AddItemToObject(output, "updatedInput", input);
	}
	puts(json_print(arena, reply));
	return fflush(stdout) == 0 || error_set(err, errno, "cannot write the answer");
}

static bool answer_request(struct settings_options *options, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};

	if (!fd_read_all(STDIN_FILENO, &text, MAX_REQUEST))
		return error_set(err, errno, "cannot read the hook's input");
	auto_json cJSON *request = json_parse(buffer_text(&text), text.length);
	const cJSON *input = json_get(request, "tool_input");
	const char *event = json_text(request, "hook_event_name");
	if (json_text(request, "tool_name") == NULL) {
		error_set(err, 0, "the hook's input is not a JSON object with a tool_name");
		return error_cure(err,
				  "Claude Code calls this; to set that up: cordon hook --install");
	}
	if (!text_equal(json_text(request, "tool_name"), "Bash") ||
	    (event != NULL && !text_equal(event, "PreToolUse")))
		return true;
	if (cJSON_GetArraySize(input) > MAX_FIELDS)
		return error_set(err, 0, "the hook's tool_input has over %d fields", MAX_FIELDS);
	if (json_text(input, "command") == NULL || has_repeated_name(input))
		return error_set(err, 0,
				 "the hook's input needs exactly one tool_input.command, as text");

	/* The agent's cwd follows its cd commands; the writable root must not. */
	const char *directory = json_text(request, "cwd");
	options->directory = options->directory ?: env_value("CLAUDE_PROJECT_DIR") ?: directory;
	if (options->permission_mode == NULL) {
		options->permission_mode = json_text(request, "permission_mode");
		options->mode_is_inherited = true;
	}
	auto_settings struct settings *settings = settings_load(options, NULL, err);
	if (settings == NULL || !settings_usable(settings, err))
		return false;

	struct call call = {json_text(input, "command"),
			    path_absolute(&arena, settings->places.working, directory ?: "."),
			    json_flag(input, "dangerouslyDisableSandbox"), .parameters = input};
	return answer_call(&arena, settings, &call, err);
}

/* The agent lets the call through if we crash or hang, so a child does the work. */
bool hook_answer(struct settings_options *options) {
	struct error err;
	int status = -1;

	signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();
	if (pid == 0) {
		signal(SIGALRM, SIG_DFL);
		alarm(DEADLINE_SECONDS);
		bool answered = answer_request(options, &err);

		if (!answered)
			say_error(&err);
		_exit(answered ? 0 : EXIT_FAILURE);
	}
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || !WIFEXITED(status))
		say("the hook crashed or took too long, so the call is blocked; run `cordon "
		    "doctor`");
	return status == 0;
}

const char *hook_command_line(struct arena *arena, const strings *profiles, struct error *err) {
	const char *self = quoted_own_path(arena, err);

	if (self == NULL)
		return NULL;
	const char *line = arena_printf(arena, "%s hook", self);
	vec_each (name, profiles)
		line = arena_printf(arena, "%s --profile %s", line, shell_quote(arena, *name));
	return line;
}
