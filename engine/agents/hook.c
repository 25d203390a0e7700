/* hook.c: answering an agent's hook. */
#include "engine/agents/hook.h"

#include <stdio.h>
#include <sys/wait.h>

#include "engine/agents/briefing.h"
#include "engine/agents/call.h"
#include "engine/agents/claude.h"
#include "engine/agents/handover.h"
#include "engine/agents/hook_protocol.h"
#include "engine/agents/patch.h"
#include "engine/agents/site.h"
#include "engine/session/arguments.h"
#include "engine/session/reviewer.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_REQUEST = 16 << 20 };
enum { DEADLINE_SECONDS = 30 }; /* must be shorter than the agent's, which lets the call through */
enum { REVIEW_MS = 25000 };	/* within that deadline */

#define RUNS_INSIDE "runs inside Cordon"

struct hook {
	struct arena *arena;
	struct hook_request request;
	const struct settings *settings;
	struct call call;
	bool prefix_in_force;
	bool enclosed; /* the agent itself runs in Cordon */
};

/* Replies with the call wrapped in "cordon SUBCOMMAND". */
static bool reply_wrapped(const struct hook *hook, enum decision decision, const char *reason,
			  struct error *err) {
	const struct settings *settings = hook->settings;
	struct arena *arena = hook->arena;
	const char *self = site_own_path(arena, err);
	bool claude = hook->request.agent == AGENT_CLAUDE;
	strings argv = {0};

	if (self == NULL)
		return false;
	vec_push(arena, &argv, self);
	vec_push(arena, &argv, claude ? "run" : "gate");
	vec_push(arena, &argv, "--project");
	vec_push(arena, &argv, settings->places.working);
	settings_add_arguments(arena, &argv, settings->options);
	vec_each (directory, &settings->options->added_directories)
		vec_push(arena, &argv, arena_printf(arena, "--add-dir=%s", *directory));
	vec_push(arena, &argv, "-c");
	vec_push(arena, &argv, hook->call.command);
	if (claude && (settings->mode == MODE_BYPASS || settings->mode == MODE_DONT_ASK))
		vec_push(arena, &argv,
			 arena_printf(arena, "--permission-mode=%s", mode_names[settings->mode]));
	vec_push(
		arena, &argv,
		claude ? "--for-model"
		       : arena_printf(arena, "--agent=%s", known_agents[hook->request.agent].name));
	hook_reply(&hook->request, decision, reason, shell_join(arena, argv.items));
	return true;
}

static void deny(const struct hook *hook, const char *label, const struct verdict *verdict) {
	call_record_refusal(hook->settings->options, label, verdict);
	hook_reply(&hook->request, DENY,
		   arena_printf(hook->arena,
				"Cordon refused this call: %s. Do not work around that; "
				"if the task needs it, tell the user.",
				verdict->reason),
		   NULL);
}

/* The command stays as it is, so Claude Code's own rules see it; one that may leave gets a mark. */
static bool hand_to_prefix(const struct hook *hook, const struct ruling *ruling, const char *reason,
			   struct error *err) {
	const struct hook_request *request = &hook->request;
	bool outside = !ruling->sandboxed && !hook->enclosed;
	struct handover handover = {
		outside ? handover_mark(hook->arena, request->text) : request->text,
		hook->settings->places.working,
		mode_names[hook->settings->mode],
		ruling->verdict.decision == ASK
			? arena_printf(hook->arena, "%s; the user approved it",
				       ruling->verdict.reason)
			: ruling->verdict.reason,
		json_text(request->json, "agent_id"),
		outside,
		json_flag(request->input, "run_in_background"),
	};

	/* Without a handover a call runs inside, as this one is to. */
	if (!hook->enclosed && !handover_put(&handover, err) && outside)
		return false;
	hook_reply(request, ruling->verdict.decision, reason, outside ? handover.command : NULL);
	return true;
}

static void review(const struct hook *hook, struct ruling *ruling) {
	struct question question = gate_question(&hook->call, ruling);
	enum answer answer = reviewer_ask(uv_default_loop(), hook->settings, &question, REVIEW_MS);

	if (answer == ANSWER_NONE)
		return;
	ruling->verdict.decision = answer == ANSWER_YES ? ALLOW : DENY;
	ruling->verdict.reason =
		arena_printf(hook->arena, "%s; the reviewer %s", ruling->verdict.reason,
			     answer == ANSWER_YES ? "approved it" : "said no");
}

static bool answer_call(const struct hook *hook, struct error *err) {
	const struct settings *settings = hook->settings;
	bool claude = hook->request.agent == AGENT_CLAUDE;
	/* The prefix and the gate find out for themselves. */
	const char *unavailable = claude && !hook->prefix_in_force && !hook->enclosed
					  ? gate_probe(hook->arena, settings)
					  : NULL;
	struct ruling ruling = gate_rule(hook->arena, settings, &hook->call, unavailable);

	if (claude && ruling.verdict.decision == ASK && ruling.reviewable &&
	    settings_sandbox_enabled(settings))
		review(hook, &ruling);

	enum decision decision = ruling.verdict.decision;
	const char *reason = ruling.verdict.reason;
	if (decision == DENY) {
		deny(hook, hook->call.command, &ruling.verdict);
		return true;
	}
	/* With the sandbox off, only a denial adds anything to the agent's own rules. */
	if (!settings_sandbox_enabled(settings))
		return true;
	/* After an "ask", codex would run the original command. So the gate asks, not the agent. */
	if (!claude)
		return reply_wrapped(hook, ALLOW, RUNS_INSIDE, err);
	if (decision == ALLOW && ruling.sandboxed)
		reason = RUNS_INSIDE;
	else if (unavailable != NULL)
		reason = arena_printf(hook->arena, "runs WITHOUT a sandbox (%s); %s", unavailable,
				      reason);
	if (hook->prefix_in_force)
		return hand_to_prefix(hook, &ruling, reason, err);
	if (ruling.sandboxed)
		return reply_wrapped(hook, decision, reason, err);
	hook_reply(&hook->request, decision, reason, NULL);
	return true;
}

static void answer_patch(const struct hook *hook) {
	struct verdict verdict =
		patch_judge(hook->arena, hook->settings, hook->call.directory, hook->request.text);

	if (verdict.decision != ALLOW)
		deny(hook, "apply_patch", &verdict);
}

/*
 * The request's cwd follows the model's choice, and the writable root must not. Codex names no
 * root, but starts its hooks there.
 */
static void complete_options(const struct hook *hook, struct settings_options *options) {
	const struct hook_request *request = &hook->request;
	const char *variable = known_agents[request->agent].root_variable;

	if (options->directory == NULL && variable != NULL)
		options->directory = env_value(variable) ?: json_text(request->json, "cwd");
	options->agent_defaults = hook->prefix_in_force || request->agent != AGENT_CLAUDE;
	if (options->permission_mode == NULL && request->agent == AGENT_CLAUDE) {
		options->permission_mode = json_text(request->json, "permission_mode");
		options->mode_is_inherited = true;
	}
	if (hook->prefix_in_force && options->directory != NULL)
		claude_add_options(hook->arena, options);
}

static bool answer_request(struct hook *hook, struct settings_options *options, struct error *err) {
	const struct hook_request *request = &hook->request;

	hook->enclosed = call_is_enclosed();
	if (request->kind == HOOK_DIRECTORY_ADDED)
		return hook->enclosed || handover_add_directory(request->text, err);
	complete_options(hook, options);
	auto_settings struct settings *settings = settings_load(options, NULL, err);
	if (settings == NULL || !settings_usable(settings, err))
		return false;

	const char *directory = json_text(request->json, "cwd") ?: ".";
	hook->settings = settings;
	hook->call = (struct call){
		request->text, path_absolute(hook->arena, settings->places.working, directory),
		!hook->enclosed && json_flag(request->input, "dangerouslyDisableSandbox"),
		.parameters = request->input, .never_excluded = hook->enclosed};
	if (request->kind == HOOK_CALL)
		return answer_call(hook, err);
	if (!settings_sandbox_enabled(settings) || hook->enclosed)
		return true;
	if (request->kind == HOOK_PATCH) {
		answer_patch(hook);
	} else {
		bool may_retry = request->agent == AGENT_CLAUDE && !settings->scrub &&
				 settings_flag(settings, KEY_ALLOW_UNSANDBOXED);

		handover_sweep();
		hook_reply_with_context(request,
					briefing_text(hook->arena, settings->places.working,
						      request->agent, may_retry));
	}
	return true;
}

static bool answer_input(struct settings_options *options, struct hook_options given,
			 struct error *err) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer text = {0};
	struct hook hook = {&arena};

	if (!fd_read_all(STDIN_FILENO, &text, MAX_REQUEST))
		return error_set(err, errno, "cannot read the hook's input");
	auto_json cJSON *json = json_parse(buffer_text(&text), text.length);
	if (!hook_request_read(&hook.request, json, given.agent, err))
		return false;
	hook.prefix_in_force = given.prefix_in_force && hook.request.agent == AGENT_CLAUDE;
	if (hook.request.kind != HOOK_OTHER && !answer_request(&hook, options, err))
		return false;
	return fflush(stdout) == 0 || error_set(err, errno, "cannot write the answer");
}

/* The agent lets the call through if we crash or hang, so a child does the work. */
bool hook_answer(struct settings_options *options, struct hook_options hook) {
	struct error err;
	int status = -1;

	signal(SIGCHLD, SIG_DFL);
	pid_t pid = fork();
	if (pid == 0) {
		signal(SIGALRM, SIG_DFL);
		alarm(DEADLINE_SECONDS);
		bool answered = answer_input(options, hook, &err);

		if (!answered)
			say_error(&err);
		_exit(answered ? 0 : EXIT_FAILURE);
	}
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || !WIFEXITED(status))
		say("the hook crashed or took too long, so the call is blocked; run `cordon "
		    "doctor`");
	return status == 0;
}

/*
 * The hook answers before the person does, and the model may see the mark of a call that was then
 * refused. It must be worthless before the model's next turn.
 */
void hook_expire(void) {
	auto_buffer struct buffer text = {0};
	bool read = fd_read_all(STDIN_FILENO, &text, MAX_REQUEST);
	auto_json cJSON *json = read ? json_parse(buffer_text(&text), text.length) : NULL;

	handover_expire(json_text(json, "agent_id"),
			!text_equal(json_text(json, "hook_event_name"), "PostToolBatch"));
}
