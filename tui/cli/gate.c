/* gate.c: cordon gate: deciding an agent's call, and then running it. */
#include <string.h>
#include <sys/wait.h>

#include "engine/gate/gate.h"
#include "engine/run/environment.h"
#include "engine/session/client.h"
#include "engine/settings/describe.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "platform/terminal.h"
#include "tui/cli/cli.h"

/* For "cordon serve", which cannot tell these from the output and the status. */
static void send_result(const struct invocation *invocation, const struct ruling *ruling,
			const strings *violations) {
	auto_buffer struct buffer line = {0};

	if (invocation->result_fd == 0)
		return;
	auto_json cJSON *result = must(cJSON_CreateObject());
	json_put_text(result, "verdict", decision_name(ruling->verdict.decision));
	cJSON_AddBoolToObject(result, "sandboxed", ruling->sandboxed);
	json_put_strings(result, "violations", violations);
	json_add_line(&line, result);
	fd_write(invocation->result_fd, line.data, line.length);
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
	ruling->verdict.entry = NULL; /* the settings may have been loaded anew meanwhile */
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

static void explain_refusal(struct run *run, const struct ruling *ruling) {
	struct arena *arena = &run->report.arena;

	say("refused: %s", ruling->verdict.reason);
	if (ruling->verdict.entry != NULL)
		say("  decided by: %s",
		    entry_origin(arena, run->settings.initial, ruling->verdict.entry, ", "));
	vec_each (rule, &ruling->rules)
		say("  to allow it: %s", cure_command(arena, "add", SCOPE_LOCAL, KEY_ALLOW, *rule));
}

__attribute__((noreturn)) static void execute(const strings *argv, const strings *environment) {
	static char *none[] = {NULL};

	execve(argv->items[0], (char **)argv->items,
	       environment->count > 0 ? (char **)environment->items : none);
	say("cannot run %s: %s", argv->items[0], strerror(errno));
	_exit(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

/* Without a sandbox to end, the best that a timeout can do is to signal the command's group. */
static int execute_timed(const strings *argv, const strings *environment, uint64_t timeout_ms) {
	bool own_group = terminal_find() < 0; /* on a terminal it must stay the foreground job */
	uint64_t deadline = now_ms() + timeout_ms;
	bool timed_out = false;
	sigset_t before;
	int status;

	sigprocmask(SIG_BLOCK, NULL, &before);
	int signals = signals_open((int[]){SIGCHLD, SIGTERM, SIGINT, SIGHUP, 0});
	pid_t pid = fork();
	if (pid < 0) {
		say("cannot start the command: %s", strerror(errno));
		return EXIT_CORDON;
	}
	if (own_group)
		setpgid(pid, pid);
	if (pid == 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		execute(argv, environment);
	}
	while (waitpid(pid, &status, WNOHANG) == 0) {
		uint64_t now = now_ms();
		uint64_t wait = deadline > now ? deadline - now : 0;
		bool from_terminal = false;
		int number = fd_wait_readable(signals, wait < INT32_MAX ? (int)wait : INT32_MAX)
				     ? signals_next(signals, &from_terminal)
				     : 0;

		if (now_ms() >= deadline) {
			number = timed_out ? SIGKILL : SIGTERM;
			timed_out = true;
			deadline = now_ms() + KILL_AFTER_MS;
		}
		if (number != SIGCHLD && !from_terminal)
			kill(own_group ? -pid : pid, number);
	}
	if (timed_out)
		say("the command timed out after %g s and was stopped", (double)timeout_ms / 1000);
	process_exit_like(timed_out ? W_EXITCODE(EXIT_TIMED_OUT, 0) : status);
}

static int run_unsandboxed(struct invocation *invocation, struct run *run) {
	strings environment = environment_unsandboxed(&invocation->arena, run->settings.initial,
						      invocation->line);

	run_free(run);
	if (invocation->run.timeout_ms > 0)
		return execute_timed(&invocation->run.argv, &environment,
				     invocation->run.timeout_ms);
	execute(&invocation->run.argv, &environment);
}

static int run_sandboxed(struct invocation *invocation, struct run *run,
			 const struct ruling *ruling) {
	struct arena *arena = &invocation->arena;
	struct host_pattern pattern;
	struct error err;

	vec_each (host, &invocation->hosts)
		if (host_pattern_parse(&pattern, *host))
			vec_push(arena, &invocation->run.carried_hosts, pattern);
	if (!run_execute(run, &err)) {
		say_error(&err);
		run_free(run);
		return EXIT_CORDON;
	}
	strings violations = report_violation_lines(&run->report);
	report_print_notes(&run->report);
	if (violations.count > 0)
		fd_write_text(STDERR_FILENO, violations_block(arena, &violations));
	send_result(invocation, ruling, &violations);
	run_exit(run);
}

const char *violations_block(struct arena *arena, const strings *violations) {
	/* The command's last line may be unfinished. */
	return arena_printf(arena, "\n<sandbox_violations>\n%s\n</sandbox_violations>\n",
			    strings_join(arena, violations, "\n"));
}

/* Rules may test the timeout, as they do when it comes through the hook. */
static struct ruling decide(struct invocation *invocation, const struct settings *settings,
			    struct call call, const char *unavailable) {
	auto_json cJSON *parameters = must(cJSON_CreateObject());

	if (invocation->run.timeout_ms > 0)
		json_put_count(parameters, "timeout", invocation->run.timeout_ms);
	call.parameters = parameters;
	return gate_rule(&invocation->arena, settings, &call, unavailable);
}

static int gate_main(struct invocation *invocation) {
	struct arena *arena = &invocation->arena;
	const char *unavailable = NULL;
	struct error err;

	if (invocation->line == NULL || invocation->operands.count > 0)
		return usage_error(invocation, "gate takes the whole call as one word: -c LINE");
	choose_command(invocation);
	invocation->run.agent_call = true;
	struct run *run = run_begin(&invocation->settings, &invocation->run, &err);
	if (run == NULL) {
		say_error(&err);
		return EXIT_CORDON;
	}
	if (settings_sandbox_enabled(run->settings.initial) && !run_sandbox_available(run, &err))
		unavailable = arena_printf(arena, "%s; %s", err.text, err.cure);

	const char *here = path_current(arena);
	struct call call = {invocation->line, here ?: run->settings.initial->places.working,
			    invocation->retry, invocation->hosts};
	struct ruling ruling = decide(invocation, run->settings.initial, call, unavailable);
	if (ruling.verdict.decision == ASK)
		ask(run, &call, &ruling);
	report_verdict(&run->report, &ruling.verdict, ruling.sandboxed);
	send_result(invocation, &ruling, &(strings){0});
	if (ruling.verdict.decision == DENY) {
		explain_refusal(run, &ruling);
		run_free(run);
		return ruling.unavailable ? EXIT_CORDON : EXIT_CANNOT_EXECUTE;
	}
	if (unavailable != NULL)
		say("warning: this runs WITHOUT a sandbox: %s; to refuse instead, set "
		    "sandbox.failIfUnavailable",
		    unavailable);
	return ruling.sandboxed ? run_sandboxed(invocation, run, &ruling)
				: run_unsandboxed(invocation, run);
}

const struct subcommand gate_command = {
	"gate",
	"decide an agent's call by the rules and the mode, then run it",
	"cordon gate [OPTION...] -c LINE",
	FOR_ALL | FOR_RUNNING | FOR_LINE | FOR_CALL,
	EXIT_CORDON,
	gate_main};
