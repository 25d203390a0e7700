/* run.c: one command's life. */
#include "engine/run/run.h"

#include <string.h>
#include <sys/wait.h>

#include "engine/policy/host_rules.h"
#include "engine/run/checkout.h"
#include "engine/run/control.h"
#include "engine/run/files.h"
#include "engine/run/git_config.h"
#include "engine/run/husky.h"
#include "engine/run/infer.h"
#include "engine/run/join.h"
#include "engine/run/network.h"
#include "engine/run/plan.h"
#include "engine/run/refusal.h"
#include "engine/run/relay.h"
#include "engine/run/repository.h"
#include "engine/run/tap.h"
#include "engine/run/trust_prompt.h"
#include "engine/run/unchanged.h"
#include "engine/run/unprotected.h"
#include "engine/session/client.h"
#include "engine/settings/dialect.h"
#include "platform/base/fd.h"
#include "platform/base/watch.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "platform/terminal.h"

enum { EVENTS_AT_ONCE = 64 }; /* a traced command must not keep us from signals and timers */
enum { SPARE_FDS = 32 };

static void introduce(void *context, struct message *hello) {
	struct run *run = context;

	hello->command = report_label(&run->report);
	hello->traced = run->options->trace;
	hello->run = run->report.began;
}

static void on_session_state(void *context) {
	struct run *run = context;

	live_settings_apply_session(&run->settings, client_state(run->client));
	if (!run->started)
		return;
	network_reconsider(run->network);
	if (client_in_session(run->client))
		network_report_ports(run->network); /* the session may be new */
	else
		network_close_lapsed(run->network);
}

static void on_answer(void *context, const struct question *question, enum answer answer) {
	struct run *run = context;

	if (run->started)
		network_take_answer(run->network, question, answer);
}

static void on_close_host(void *context, const char *entry) {
	struct run *run = context;
	struct host_pattern pattern;

	if (run->started && host_pattern_parse(&pattern, entry))
		network_close_host(run->network, &pattern);
}

static void on_publish(void *context, uint16_t port, bool wanted) {
	struct run *run = context;

	if (run->started)
		network_publish(run->network, port, wanted);
}

static void on_stop(void *context) {
	struct run *run = context;

	if (!run->started) {
		say("stopped from the panel; nothing ran");
		_exit(EXIT_CANNOT_EXECUTE);
	}
	sandbox_signal(run->sandbox, run->stopping ? SIGKILL : SIGTERM);
	sandbox_signal(run->sandbox, SIGCONT);
	run->stopping = true;
	alarm_set(run->deadline, KILL_AFTER_MS);
}

static bool signal_is_ignored(int number) {
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static void on_caller_gone(void *context, UNUSED int events) {
	struct run *run = context;

	watch_close(&run->lifeline);
	on_stop(run);
}

/*
 * Asked while nobody reads our output. The loop stands still then, and signals are blocked, so
 * without this neither the timeout nor a signal would end the wait.
 */
static bool must_end(void *context) {
	static const int endings[] = {SIGTERM, SIGHUP, SIGINT, SIGQUIT};
	struct run *run = context;
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < COUNT(endings); i++)
		if (sigismember(&pending, endings[i]) == 1 && !signal_is_ignored(endings[i]))
			run->ending_signal = endings[i];
	bool late = run->ends_at != 0 && now_ms() >= run->ends_at;
	run->timed_out |= late && run->started && !run->stopping;
	return run->output_dropped = late || run->stopping || run->ending_signal != 0;
}

static void on_deadline(void *context) {
	struct run *run = context;

	run->timed_out |= !run->stopping;
	on_stop(run);
}

static void on_terminal_lent(void *context, bool lent) {
	struct run *run = context;

	if (run->relay != NULL)
		relay_lend(run->relay, lent);
}

/* Not in a session's own commands, nor over a screen that the command draws. */
static void on_wait(void *context, const struct question *question) {
	auto_arena struct arena arena = {0};
	const struct run *run = context;
	const struct run_options *options = run->options;

	if (options->quiet || options->for_model || options->session != NULL ||
	    !isatty(STDERR_FILENO) || (run->relay != NULL && relay_draws_its_screen(run->relay)))
		return;
	say("%s waits for your answer in %s",
	    question->host != NULL && question->host[0] != '\0' ? question->host : "this command",
	    client_state(run->client)->where ?: client_describe_session(&arena, run->client));
}

static bool can_open(size_t count) {
	auto_close int fd = count > 0 ? dup(STDERR_FILENO) : -1;

	return count == 0 || (fd >= 0 && can_open(count - 1));
}

/* Short of them, libuv aborts, a rule could be missed, or init's handles would get lost. */
static bool ensure_spare_fds(size_t count, struct error *err) {
	if (can_open(count))
		return true;
	process_raise_fd_limit();
	if (can_open(count))
		return true;
	error_set(err, errno, "cannot open the %zu descriptors that a sandbox needs", count);
	return error_cure(err, "raise the limit on open files (ulimit -n)");
}

static bool open_loop(struct run *run, struct error *err) {
	if (!ensure_spare_fds(SPARE_FDS, err))
		return false;
	run->loop = uv_default_loop();
	return run->loop != NULL || error_set(err, errno, "cannot start an event loop");
}

struct run *run_begin(const struct settings_options *settings_options, struct run_options *options,
		      struct error *err) {
	struct run *run = xcalloc(1, sizeof(*run));

	if (options->explain && !options->trace)
		run->tap = tap_open(&run->excerpts, options->keep_fds, options->keep_count);
	run->sandbox = sandbox_create(options->keep_fds, options->keep_count);
	tap_restore(run->tap);
	run->options = options;
	run->signals = -1;
	run->ends_at = options->timeout_ms > 0 ? now_ms() + options->timeout_ms : 0;
	fd_limit_waits(must_end, run);
	run->report = (struct report){.command = options->label,
				      .began = event_clock(),
				      .quiet = options->quiet,
				      .for_model = options->for_model,
				      .settings = &run->settings};
	if (!open_loop(run, err) ||
	    !live_settings_load(&run->settings, settings_options, options->quiet, err)) {
		run_free(run);
		return NULL;
	}

	struct client_hooks hooks = {run,	    introduce, on_session_state, on_answer,
				     on_close_host, on_stop,   on_terminal_lent, on_publish,
				     on_wait};
	run->client = run->report.client =
		client_create(run->loop, &run->settings.initial->places, options->session,
			      !options->no_prompt, &hooks);
	if (options->for_model)
		client_shun_terminal(run->client);
	if (!join_session(run->client, &run->settings, options, err)) {
		run_free(run);
		return NULL;
	}
	trust_prompt(run->loop, &run->settings, options->agent_call,
		     !options->no_prompt && !options->for_model);
	notices_say(&run->settings.initial->notices, options->quiet);
	return run;
}

bool run_sandbox_available(struct run *run, struct error *err) {
	return sandbox_available(run->sandbox,
				 settings_flag(run->settings.initial, KEY_WEAKER_NESTED), err);
}

static void explain_exec_failure(const char *program, int code) {
	say("cannot run %s: %s", program, code == ENOENT ? "command not found" : strerror(code));
	if (code == ENOENT && strpbrk(program, " |;") != NULL)
		say("  for a line of shell text, use: cordon run -c LINE");
	else if (code == ENOENT)
		say("  check its name, PATH and any #! line, and that no rule hides it");
	else if (code == EACCES)
		say("  it must be a file that this user may execute (chmod +x)");
}

static void take_event(struct run *run, const struct sandbox_event *event) {
	switch (event->kind) {
	case SANDBOX_EXITED:
		run->status = event->number;
		run->ended = true;
		break;
	case SANDBOX_LOST:
		say("the sandbox's first process was killed, and the command with it");
		run->status = SIGKILL;
		run->ended = true;
		break;
	case SANDBOX_STOPPED:
		relay_command_stopped(run->relay, run->sandbox, event->number, run->suspending);
		break;
	case SANDBOX_CANNOT_EXECUTE:
		explain_exec_failure(run->options->argv.items[0], event->number);
		break;
	case SANDBOX_FAULT:
		say("the command was killed, since a path could not be kept protected: %s",
		    event->path);
		break;
	case SANDBOX_LEFT_RUNNING:
		if (!run->stopping && run->ending_signal == 0 &&
		    !dialect_of(run->settings.initial->options)->standalone)
			report_left_running(&run->report, event->path, event->number);
		break;
	case SANDBOX_NOT_STAGED:
		vec_push(&run->paths->arena, &run->staged.read_only,
			 arena_strdup(&run->paths->arena, event->path));
		break;
	case SANDBOX_SOCKETS:
	case SANDBOX_PORT:
		network_take_event(run->network, event);
		break;
	case SANDBOX_COVERED_AGAIN:
		git_configs_sync(run->git_configs, &run->report);
		files_report(&run->report, run->paths, event);
		break;
	default:
		files_report(&run->report, run->paths, event);
	}
}

static void on_sandbox_event(void *context, UNUSED int events) {
	struct run *run = context;
	struct sandbox_event event;

	for (int i = 0; i < EVENTS_AT_ONCE && !run->ended; i++) {
		if (!sandbox_next_event(run->sandbox, &event))
			return;
		take_event(run, &event);
	}
}

static void on_signal(void *context, UNUSED int events) {
	struct run *run = context;

	for (int signal; (signal = signals_next(run->signals, NULL)) != 0;) {
		if (signal == SIGTSTP || signal == SIGCONT)
			run->suspending = signal == SIGTSTP;
		if ((signal == SIGTERM || signal == SIGHUP) && !signal_is_ignored(signal))
			run->ending_signal = signal;
		if (signal == SIGCONT)
			relay_continue(run->relay, run->sandbox);
		else if (signal == SIGWINCH)
			relay_resize(run->relay, run->sandbox);
		else
			sandbox_signal(run->sandbox, signal);
	}
}

/* A panel may be opened at any time, and should find us. */
static void on_tick(void *context) {
	struct run *run = context;

	if (client_join(run->client))
		network_report_progress(run->network);
	network_close_unread(run->network);
	git_configs_sync(run->git_configs, &run->report);
	alarm_set(run->tick, PROGRESS_EVERY_MS);
}

static void event_loop(struct run *run) {
	struct watch *events =
		watch_open(run->loop, sandbox_event_fd(run->sandbox), on_sandbox_event, run);
	struct watch *signal_watch = watch_open(run->loop, run->signals, on_signal, run);
	struct control *control = control_open(run->loop, run->options->control_fd, &run->settings);
	uint64_t timeout_ms = run->options->timeout_ms;

	if (run->options->lifeline != 0)
		run->lifeline = watch_open(run->loop, run->options->lifeline, on_caller_gone, run);
	run->tick = alarm_open(run->loop, on_tick, run);
	alarm_set(run->tick, PROGRESS_EVERY_MS);
	run->deadline = alarm_open(run->loop, on_deadline, run);
	if (timeout_ms > 0) {
		run->ends_at = now_ms() + timeout_ms;
		alarm_set(run->deadline, timeout_ms);
		/* The command can get us stopped, as a job is, and leave its children running. */
		sandbox_set_deadline(run->sandbox, (int)((timeout_ms + KILL_AFTER_MS) / 1000 + 1));
	}
	while (!run->ended)
		loop_step(run->loop);
	run->timed_out |= timeout_ms > 0 && !run->stopping && run->status == SIGKILL &&
			  now_ms() >= run->ends_at;
	alarm_cancel(run->deadline);
	alarm_close(&run->tick);
	control_close(control);
	watch_close(&run->lifeline);
	watch_close(&signal_watch);
	watch_close(&events);
}

/* Only now: the command must inherit none of this. */
static void prepare_process(void) {
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	setenv("UV_THREADPOOL_SIZE", "16", 1); /* half of them may wait for a name server */
	process_raise_fd_limit();
}

/* So that a pipe's other end notices when the command closes its own. */
static void let_go_of_pipes(const struct run_options *options) {
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = 0; null >= 0 && fd <= STDOUT_FILENO; fd++)
		if (!isatty(fd))
			dup2(null, fd);
	for (size_t i = 0; i < options->keep_count; i++)
		close(options->keep_fds[i]);
}

static int find_keyboard(const struct run_options *options) {
	int fd = terminal_find();

	for (size_t i = 0; fd < 0 && i < options->keep_count; i++)
		if (isatty(options->keep_fds[i]))
			fd = options->keep_fds[i];
	return fd;
}

static bool prepare(struct run *run, struct error *err) {
	const struct settings *settings = run->settings.initial;

	if (settings->first[KEY_CREDENTIAL_FILES] != NULL ||
	    settings->first[KEY_CREDENTIAL_VARIABLES] != NULL || settings_need_authority(settings))
		process_forbid_dumps();
	run->settings.frozen = true;
	if (run->options->stage == NULL && !dialect_of(settings->options)->standalone)
		repositories_expect_worktree(&settings->places, run->options->label);
	run->paths = run->options->stage != NULL
			     ? staged_run_begin(&run->staged, settings, run->options->stage,
						report_label(&run->report), err)
			     : paths_build(settings, true, err);

	if (run->paths == NULL ||
	    !secrets_prepare(&run->secrets, run->paths, client_state(run->client)->key, err))
		return false;
	if (run->agent.context != NULL && !run->agent.prepare(run->agent.context, run->paths, err))
		return false;
	run->report.secrets = &run->secrets;
	run->plan.argv = run->options->argv;
	run->plan.switches = plan_choose_switches(settings, run->options->trace);

	struct network_owner owner = {run->loop,
				      &run->settings,
				      run->client,
				      &run->report,
				      &run->secrets,
				      run->sandbox,
				      run->options->carried_hosts,
				      run->options->own_localhost || run->options->stage != NULL};
	run->network = network_create(&owner, &run->plan.switches, err);
	if (run->network == NULL || !plan_complete(&run->plan, run->paths, &run->secrets,
						   network_authority(run->network), err))
		return false;
	if (run->options->stage != NULL)
		staged_run_plan(&run->staged, run->paths, &run->plan);
	else
		run->git_configs = git_configs_prepare(&run->plan, run->paths);
	if (run->options->stage == NULL && !dialect_of(settings->options)->standalone)
		husky_prepare(&run->plan, run->paths,
			      run->agent.context != NULL ? NULL : run->options->label);
	if (!run->options->quiet)
		plan_warn(&run->plan, run->paths, &run->secrets);
	return true;
}

bool run_execute(struct run *run, struct error *err) {
	static const int relayed[] = {SIGINT,  SIGTERM, SIGHUP,	 SIGQUIT,  SIGUSR1, SIGUSR2,
				      SIGALRM, SIGTSTP, SIGCONT, SIGWINCH, 0};
	struct repository_marks marks;
	struct sandbox_handles handles;

	if (!prepare(run, err))
		return false;

	repositories_prepare(&run->report, run->paths, &marks);
	checkout_marks checkouts = checkouts_mark(run->paths);
	struct inventory unprotected = unprotected_list(&run->paths->arena, run->paths);

	sigset_t unblocked;
	sigprocmask(SIG_BLOCK, NULL, &unblocked);
	run->signals = signals_open_all(relayed);
	if (run->signals < 0)
		return error_set(err, errno, "cannot watch for signals");
	prepare_process();
	if (!ensure_spare_fds(SPARE_FDS / 2 + run->plan.switches.host_port_count, err) ||
	    !sandbox_start(run->sandbox, &run->plan, &handles, err))
		return false;
	run->started = true;
	git_configs_start(run->git_configs, &run->plan, handles.stand_ins);
	network_start(run->network, &handles,
		      plan_connects_directly(&run->plan.switches, run->settings.initial));
	if (handles.terminal >= 0)
		run->relay = relay_open(run->loop, find_keyboard(run->options), handles.terminal,
					run->plan.switches.foreground, &run->excerpts);
	tap_start(run->tap, run->loop);
	let_go_of_pipes(run->options);
	terminal_unblock(STDERR_FILENO);
	report_start(&run->report);
	event_loop(run);

	client_withdraw(run->client);
	run->interrupted_by_key = relay_close(run->relay);
	run->relay = NULL;
	tap_close(&run->tap);
	if (!run->plan.switches.trace_writes &&
	    !dialect_of(run->settings.initial->options)->standalone)
		infer_refusals(&run->report, run->paths, &run->excerpts, run->plan.directory,
			       run->status != 0);
	network_drain(run->network);
	git_configs_finish(run->git_configs, &run->report);
	husky_finish(&run->report, &run->plan, run->paths);
	refusals_name_half_removed(&run->report, run->paths);
	checkouts_inspect(&run->report, run->paths, &checkouts);
	unprotected_inspect(&run->report, run->paths, &unprotected);
	unchanged_finish(&run->report, &run->plan, run->paths);
	if (run->options->stage == NULL)
		repositories_inspect(&run->report, run->paths, &marks);
	else
		staged_run_explain(&run->staged, &run->report, &run->excerpts, run->status != 0);
	staged_run_end(&run->staged);
	/* A signal comes too late now, and the command's status stands, unless it cost output. */
	while (signals_next(run->signals, NULL) != 0)
		continue;
	if (run->output_dropped && run->ending_signal != 0 && run->status == 0)
		run->status = run->ending_signal;
	sigprocmask(SIG_SETMASK, &unblocked, NULL);
	return true;
}

static int final_status(const struct run *run) {
	return run->timed_out ? W_EXITCODE(EXIT_TIMED_OUT, 0) : run->status;
}

void run_free(struct run *run) {
	tap_close(&run->tap);
	excerpts_free(&run->excerpts);
	network_destroy(run->network);
	report_finish(&run->report);
	if (run->started)
		report_end(&run->report, final_status(run));
	fd_limit_waits(NULL, NULL);
	client_destroy(run->client);
	alarm_close(&run->deadline);
	sandbox_destroy(run->sandbox);
	staged_run_end(&run->staged);
	paths_free(run->paths);
	secrets_free(&run->secrets);
	live_settings_free(&run->settings);
	fd_close(&run->signals);
	if (run->loop != NULL)
		uv_run(run->loop, UV_RUN_NOWAIT);
	report_free(&run->report);
	free(run);
}

void run_exit(struct run *run) {
	int status = final_status(run);
	bool by_key = run->interrupted_by_key;

	if (run->timed_out)
		say_unless(
			run->options->quiet,
			"the command timed out after %g s and was stopped; raise --timeout to give "
			"it longer",
			(double)run->options->timeout_ms / 1000);
	run_free(run);
	/* The terminal was raw, so the script that started us never got its share of Ctrl-C. */
	if (by_key && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
		process_die_by(SIGINT, true);
	process_exit_like(status);
}
