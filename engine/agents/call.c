/* call.c: an agent's call from end to end: decide, ask, remember, run. */
#include "engine/agents/call.h"

#include <string.h>

#include "engine/agents/briefing.h"
#include "engine/run/environment.h"
#include "engine/run/unsandboxed.h"
#include "engine/session/client.h"
#include "engine/session/reviewer.h"
#include "engine/settings/describe.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/inspect.h"

/* For "cordon serve", which cannot tell these from the output and the status. */
static void send_result(int fd, const struct ruling *ruling, const strings *violations,
			const strings *warnings) {
	auto_buffer struct buffer line = {0};

	if (fd == 0)
		return;
	auto_json cJSON *result = must(cJSON_CreateObject());
	json_put_text(result, "verdict", decision_name(ruling->verdict.decision));
	cJSON_AddBoolToObject(result, "sandboxed", ruling->sandboxed);
	json_put_strings(result, "violations", violations);
	json_put_strings(result, "warnings", warnings);
	json_add_line(&line, result);
	fd_write(fd, line.data, line.length);
}

static void ask(struct run *run, const struct call *call, struct ruling *ruling) {
	struct question question = gate_question(call, ruling);
	enum answer answer = client_ask_now(run->client, &question);
	const char *outcome = answer == ANSWER_NONE ? "nobody was there to approve it"
			      : answer == ANSWER_NO ? "the user said no"
						    : "the user approved it";
	struct error err;

	ruling->verdict.decision = answer >= ANSWER_YES ? ALLOW : DENY;
	ruling->verdict.reason =
		arena_printf(&run->report.arena, "%s; %s", ruling->verdict.reason, outcome);
	if (answer > ANSWER_YES &&
	    !gate_remember(run->settings.initial,
			   answer == ANSWER_ALWAYS_PREFIX && ruling->prefix_rules.count > 0
				   ? &ruling->prefix_rules
				   : &ruling->rules,
			   &err))
		say_error(&err);
	if (answer != ANSWER_NONE)
		ruling->rules.count = 0; /* there is no cure to offer for a person's own answer */
}

/* Returns false if the question is left to a person. */
static bool settle_unasked(struct run *run, const struct call *call, struct ruling *ruling) {
	struct question question = gate_question(call, ruling);
	enum answer answer = ruling->reviewable ? reviewer_ask(run->loop, run->settings.initial,
							       &question, REVIEWER_LIMIT_MS)
						: ANSWER_NONE;
	const char *outcome =
		answer == ANSWER_YES ? "the reviewer approved it" : "the reviewer said no";

	if (answer == ANSWER_NONE) {
		if (!ruling->bot_would_run || reviewer_in_force(run->settings.initial) ||
		    client_join(run->client))
			return false;
		outcome = "the chat bot would run it, and no session is open";
		say("this runs unconfined and unasked, as in the bot: %s", ruling->verdict.reason);
	}
	ruling->verdict.decision = answer == ANSWER_NO ? DENY : ALLOW;
	ruling->verdict.reason =
		arena_printf(&run->report.arena, "%s; %s", ruling->verdict.reason, outcome);
	return true;
}

static void explain_refusal(const struct settings *settings, const struct ruling *ruling) {
	auto_arena struct arena arena = {0};

	say("refused: %s", ruling->verdict.reason);
	if (ruling->verdict.entry != NULL)
		say("  decided by: %s",
		    entry_origin(&arena, settings, ruling->verdict.entry, ", "));
	vec_each (rule, &ruling->rules)
		say("  to allow it: %s",
		    cure_command(&arena, "add", SCOPE_LOCAL, KEY_ALLOW, *rule));
}

static int run_unsandboxed(struct arena *arena, struct run *run, const char *command) {
	const struct run_options *options = run->options;
	strings environment = environment_unsandboxed(arena, run->settings.initial, command);

	run_free(run);
	return unsandboxed_execute(options, &environment);
}

static bool execute_or_say(struct run *run) {
	struct error err;

	if (run_execute(run, &err))
		return true;
	say_error(&err);
	run_free(run);
	return false;
}

static int run_sandboxed(struct run *run, const strings *hosts, const struct ruling *ruling,
			 int result_fd) {
	struct arena *arena = &run->report.arena;
	struct host_pattern pattern;

	vec_each (host, hosts)
		if (host_pattern_parse(&pattern, *host))
			vec_push(arena, &run->options->carried_hosts, pattern);
	if (!execute_or_say(run))
		return EXIT_CORDON;
	if (run->options->for_model) {
		briefing_print_report(&run->report);
		run_exit(run);
	}
	strings violations = report_violation_lines(&run->report, true);
	strings certain = report_violation_lines(&run->report, false);
	report_print_paths(&run->report);
	report_print_notes(&run->report);
	if (certain.count > 0)
		fd_write_text(STDERR_FILENO, violations_block(arena, &certain));
	strings warnings = report_warning_lines(&run->report);
	send_result(result_fd, ruling, &violations, &warnings);
	run_exit(run);
}

/* Rules may test the timeout, as they do when it comes through the hook. */
static struct ruling decide(struct arena *arena, const struct settings *settings, struct call call,
			    uint64_t timeout_ms, const char *unavailable) {
	auto_json cJSON *parameters = must(cJSON_CreateObject());

	if (timeout_ms > 0)
		json_put_count(parameters, "timeout", timeout_ms);
	call.parameters = parameters;
	return gate_rule(arena, settings, &call, unavailable);
}

int call_run(const struct settings_options *settings_options, struct run_options *options,
	     struct call call, int result_fd) {
	auto_arena struct arena arena = {0};
	const char *unavailable = NULL;
	bool enclosed = options->for_model && call_is_enclosed();
	struct stat info;
	struct error err;

	options->agent_call = true;
	options->explain = !enclosed;
	options->quiet |= enclosed; /* the trust records are hidden there */
	if (result_fd != 0 && fstat(result_fd, &info) == 0 && S_ISFIFO(info.st_mode))
		options->lifeline = result_fd;
	struct run *run = run_begin(settings_options, options, &err);
	if (run == NULL) {
		say_error(&err);
		return EXIT_CORDON;
	}
	if (settings_sandbox_enabled(run->settings.initial) && !enclosed &&
	    !run_sandbox_available(run, &err))
		unavailable = arena_printf(&arena, "%s; %s", err.text, err.cure);
	call.directory =
		path_current(&arena) ?: arena_strdup(&arena, run->settings.initial->places.working);

	/* To choose where a call starts is as good as a cd, which keeps it inside. */
	call.never_excluded =
		enclosed || (options->for_model &&
			     !path_within(call.directory, run->settings.initial->places.working));

	struct ruling ruling =
		decide(&arena, run->settings.initial, call, options->timeout_ms, unavailable);
	if (ruling.verdict.decision == ASK) {
		ruling.verdict.entry = NULL; /* the settings may be loaded anew while we wait */
		if (!settle_unasked(run, &call, &ruling))
			ask(run, &call, &ruling);
	}
	report_verdict(&run->report, &ruling.verdict, ruling.sandboxed);
	send_result(result_fd, &ruling, &(strings){0}, &(strings){0});
	if (ruling.verdict.decision == DENY) {
		explain_refusal(run->settings.initial, &ruling);
		run_free(run);
		return ruling.unavailable ? EXIT_CORDON : EXIT_CANNOT_EXECUTE;
	}
	if (unavailable != NULL)
		say("warning: this runs WITHOUT a sandbox: %s; to refuse instead, set "
		    "sandbox.failIfUnavailable",
		    unavailable);
	return ruling.sandboxed && !enclosed ? run_sandboxed(run, &call.hosts, &ruling, result_fd)
					     : run_unsandboxed(&arena, run, call.command);
}

int call_run_for_agent(struct settings_options *settings_options, struct run_options *options,
		       struct call call) {
	settings_options->agent_defaults = options->for_model = true;
	return call_run(settings_options, options, call, 0);
}

int call_run_decided(const struct settings_options *settings_options, struct run_options *options,
		     const struct decided_call *call) {
	auto_arena struct arena arena = {0};
	struct verdict verdict = {ALLOW, call->reason};
	struct error err;

	if (call_is_enclosed()) {
		execv(call->unconfined_argv.items[0], (char **)call->unconfined_argv.items);
		say("cannot run %s: %s", call->unconfined_argv.items[0], strerror(errno));
		return EXIT_NOT_FOUND;
	}
	options->for_model = options->explain = true;
	struct run *run = run_begin(settings_options, options, &err);
	if (run == NULL) {
		say_error(&err);
		return EXIT_CORDON;
	}
	bool off = call->outside_if_off && !settings_sandbox_enabled(run->settings.initial);
	if (off)
		verdict.reason = "the sandbox is off";
	if (verdict.reason != NULL)
		report_verdict(&run->report, &verdict, !call->outside && !off);
	if (call->outside || off) {
		options->argv = call->unconfined_argv;
		return run_unsandboxed(&arena, run, options->label);
	}
	if (!execute_or_say(run))
		return EXIT_CORDON;
	if (call->ended != NULL)
		call->ended(call->context);
	briefing_print_report(&run->report);
	run_exit(run);
}

void call_record_refusal(const struct settings_options *settings_options, const char *command,
			 const struct verdict *verdict) {
	struct run_options options = {.label = command, .no_prompt = true, .quiet = true};
	struct error err;
	struct run *run = run_begin(settings_options, &options, &err);

	if (run == NULL)
		return;
	report_verdict(&run->report, verdict, false);
	run_free(run);
}

bool call_is_enclosed(void) {
	struct error err;

	if (!inspect_is_sandboxed())
		return false;

	struct sandbox *sandbox = sandbox_create(NULL, 0);
	bool available = sandbox_available(sandbox, false, &err);
	sandbox_destroy(sandbox);
	return !available;
}
