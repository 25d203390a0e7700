/* run.c: one command's life. */
#include "engine/run/run.h"

#include <string.h>
#include <sys/wait.h>

#include "engine/run/parts.h"
#include "engine/session/link.h"
#include "engine/settings/trust.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/process.h"
#include "platform/signals.h"

enum { KILL_AFTER_MS = 2000, JOIN_EVERY_MS = 1000 };
enum { EVENTS_AT_ONCE = 64 }; /* a traced command must not keep us from signals and timers */
enum { SPARE_FDS = 32 };

static void introduce(void *context, cJSON *hello) {
	struct run *run = context;

	json_put_text(hello, "command", run_label(run));
	cJSON_AddBoolToObject(hello, "traced", run->options->trace);
}

static void on_session_state(void *context) {
	struct run *run = context;

	run_adopt_session_state(run);
	if (run->started)
		proxy_reconsider(network_proxy(run->network));
}

static void on_answer(void *context, const cJSON *question, enum answer answer) {
	struct run *run = context;

	if (run->started)
		network_take_answer(run->network, question, answer);
}

static void on_close_host(void *context, const char *entry) {
	struct run *run = context;
	struct host_pattern pattern;

	if (run->started && host_pattern_parse(&pattern, entry))
		proxy_close_host(network_proxy(run->network), &pattern);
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

static void settle_trust(struct run *run) {
	entries pending = trust_pending(&run->arena, run->settings);
	enum answer answer = ANSWER_NONE;
	bool any_new = false;
	struct error err;

	if (pending.count == 0 ||
	    !(run->options->agent_call || trust_matters_to_run(run->settings)))
		return;
	vec_each (entry, &pending)
		any_new |= !(*entry)->declined;
	if (any_new && !run->options->no_prompt) {
		auto_json cJSON *question = trust_question(run->settings, &pending);

		answer = tty_prompt_ask(run->loop, question);
	}
	if (answer != ANSWER_NONE &&
	    !trust_record(run->settings, &pending, answer == ANSWER_YES, &err))
		say_error(&err);
	else if (answer == ANSWER_YES)
		run_refresh_settings(run, true);
	else
		run_say(run,
			"%zu %s in this repository's settings would widen the sandbox, and %s left "
			"out; to accept: cordon trust",
			pending.count, pending.count == 1 ? "entry" : "entries",
			pending.count == 1 ? "is" : "are");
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

	run->sandbox = sandbox_create(options->keep_fds, options->keep_count);
	run->options = options;
	run->settings_options = *settings_options;
	if (open_loop(run, err))
		run->settings = run->current = settings_load(&run->settings_options, NULL, err);
	if (run->settings == NULL || !settings_usable(run->settings, err)) {
		run_free(run);
		return NULL;
	}

	struct client_hooks hooks = {run,	    introduce, on_session_state, on_answer,
				     on_close_host, on_stop,   on_terminal_lent};
	run->client = client_create(
		run->loop, options->session ?: session_name(&run->arena, &run->settings->places),
		!options->no_prompt, &hooks);
	if (client_join(run->client))
		client_await_state(run->client);
	settle_trust(run);
	vec_each (notice, &run->settings->notices)
		if (notice->level == NOTICE_WARNING)
			run_say(run, "%s%s%s", notice->text, notice->cure[0] != '\0' ? "; " : "",
				notice->cure);
	return run;
}

bool run_sandbox_available(struct run *run, struct error *err) {
	return sandbox_available(run->sandbox, settings_flag(run->settings, KEY_WEAKER_NESTED),
				 err);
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
		relay_command_stopped(run, event->number);
		break;
	case SANDBOX_CANNOT_EXECUTE:
		explain_exec_failure(run->options->argv.items[0], event->number);
		break;
	case SANDBOX_FAULT:
		say("the command was killed, since a path could not be kept protected: %s",
		    event->path);
		break;
	case SANDBOX_SOCKETS:
		proxy_supply_sockets(network_proxy(run->network), event->sockets);
		break;
	default:
		run_take_file_event(run, event);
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

struct attendance {
	struct run *run;
	int signals;
	struct alarm *tick;
};

static void on_signal(void *context, UNUSED int events) {
	const struct attendance *attendance = context;
	struct run *run = attendance->run;

	for (int signal; (signal = signals_next(attendance->signals, NULL)) != 0;) {
		run->suspending |= signal == SIGTSTP;
		if (signal == SIGCONT)
			relay_continue(run);
		else if (signal == SIGWINCH)
			relay_resize(run);
		else
			sandbox_signal(run->sandbox, signal);
	}
}

/* A panel may be opened at any time, and should find us. */
static void on_tick(void *context) {
	const struct attendance *attendance = context;

	if (client_join(attendance->run->client))
		proxy_report_progress(network_proxy(attendance->run->network));
	alarm_set(attendance->tick, JOIN_EVERY_MS);
}

static void event_loop(struct run *run, int signals) {
	struct attendance attendance = {run, signals};
	struct watch *events =
		watch_open(run->loop, sandbox_event_fd(run->sandbox), on_sandbox_event, run);
	struct watch *signal_watch = watch_open(run->loop, signals, on_signal, &attendance);
	struct control *control = control_open(run);
	uint64_t timeout_ms = run->options->timeout_ms;
	uint64_t start = now_ms();

	attendance.tick = alarm_open(run->loop, on_tick, &attendance);
	alarm_set(attendance.tick, JOIN_EVERY_MS);
	run->deadline = alarm_open(run->loop, on_deadline, run);
	if (timeout_ms > 0) {
		alarm_set(run->deadline, timeout_ms);
		/* The command can get us stopped, as a job is, and leave its children running. */
		sandbox_set_deadline(run->sandbox, (int)((timeout_ms + KILL_AFTER_MS) / 1000 + 1));
	}
	while (!run->ended)
		loop_step(run->loop);
	run->timed_out |= timeout_ms > 0 && !run->stopping && run->status == SIGKILL &&
			  now_ms() - start >= timeout_ms;
	alarm_cancel(run->deadline);
	alarm_close(&attendance.tick);
	control_close(control);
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

bool run_execute(struct run *run, struct error *err) {
	static const int relayed[] = {SIGINT,  SIGTERM, SIGHUP,	 SIGQUIT,  SIGUSR1, SIGUSR2,
				      SIGALRM, SIGTSTP, SIGCONT, SIGWINCH, 0};
	const struct settings *settings = run->settings;
	struct sandbox_handles handles;

	/* Keeps secrets out of core dumps. */
	if (settings->first[KEY_CREDENTIAL_FILES] != NULL ||
	    settings->first[KEY_CREDENTIAL_VARIABLES] != NULL || settings->first[KEY_TLS] != NULL)
		process_forbid_dumps();
	run->had_git = file_type(path_join(&run->arena, settings->places.working, ".git")) != 0;
	if (!run_prepare(run, err))
		return false;

	sigset_t unblocked;
	sigprocmask(SIG_BLOCK, NULL, &unblocked);
	auto_close int signals = signals_open_all(relayed);
	if (signals < 0)
		return error_set(err, errno, "cannot watch for signals");
	prepare_process();
	if (!ensure_spare_fds(SPARE_FDS / 2 + run->plan.switches.host_port_count, err) ||
	    !sandbox_start(run->sandbox, &run->plan, &handles, err))
		return false;
	run->started = true;
	network_start(run->network, &handles);
	if (handles.terminal >= 0)
		run->relay = relay_open(run, handles.terminal);
	let_go_of_pipes(run->options);
	event_loop(run, signals);

	client_withdraw(run->client);
	run->interrupted_by_key = relay_close(run->relay);
	run->relay = NULL;
	network_drain(run->network);
	run_inspect_new_repository(run);
	while (signals_next(signals, NULL) != 0) /* too late for the command, whose status stands */
		continue;
	sigprocmask(SIG_SETMASK, &unblocked, NULL);
	return true;
}

void run_free(struct run *run) {
	network_destroy(run->network);
	client_destroy(run->client);
	alarm_close(&run->deadline);
	sandbox_destroy(run->sandbox);
	paths_free(run->paths);
	secrets_free(&run->secrets);
	if (run->current != run->settings)
		settings_free(run->current);
	settings_free(run->rejected);
	settings_free(run->settings);
	if (run->loop != NULL)
		uv_run(run->loop, UV_RUN_NOWAIT);
	arena_free(&run->arena);
	free(run);
}

void run_exit(struct run *run) {
	int status = run->timed_out ? W_EXITCODE(EXIT_TIMED_OUT, 0) : run->status;
	bool by_key = run->interrupted_by_key;

	if (run->timed_out)
		run_say(run,
			"the command timed out after %g s and was stopped; raise --timeout to give "
			"it longer",
			(double)run->options->timeout_ms / 1000);
	run_free(run);
	/* The terminal was raw, so the script that started us never got its share of Ctrl-C. */
	if (by_key && WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)
		process_die_by(SIGINT, true);
	process_exit_like(status);
}
