/* supervise.c: serving a command from its start to its end: events, signals and time. */
#include "engine/run/supervise.h"

#include <string.h>
#include <unistd.h>

#include "engine/run/control.h"
#include "engine/run/git/config.h"
#include "engine/run/network.h"
#include "engine/run/relay.h"
#include "engine/run/report/path_events.h"
#include "engine/session/client.h"
#include "engine/settings/dialect.h"
#include "platform/base/clock.h"
#include "platform/base/watch.h"
#include "platform/signals.h"

enum { EVENTS_AT_ONCE = 64 }; /* a traced command must not keep us from signals and timers */

void supervise_stop(void *context) {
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
	supervise_stop(run);
}

/*
 * Asked while nobody reads our output. The loop stands still then, and signals are blocked, so
 * without this neither the timeout nor a signal would end the wait.
 */
bool supervise_must_end(void *context) {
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
	supervise_stop(run);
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
		path_event_report(&run->report, run->paths, event);
		break;
	default:
		path_event_report(&run->report, run->paths, event);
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
	if (run->agent.context != NULL)
		run->agent.tick(run->agent.context);
	alarm_set(run->tick, PROGRESS_EVERY_MS);
}

void supervise(struct run *run) {
	struct watch *events =
		watch_open(run->loop, sandbox_event_fd(run->sandbox), on_sandbox_event, run);
	struct watch *signal_watch = watch_open(run->loop, run->signals, on_signal, run);
	struct control *control = control_open(run->loop, run->options->control_fd, &run->settings);

	if (run->options->lifeline != 0)
		run->lifeline = watch_open(run->loop, run->options->lifeline, on_caller_gone, run);
	run->tick = alarm_open(run->loop, on_tick, run);
	alarm_set(run->tick, PROGRESS_EVERY_MS);
	run->deadline = alarm_open(run->loop, on_deadline, run);
	if (run->ends_at != 0)
		alarm_set(run->deadline, (uint64_t)ms_until(run->ends_at));
	while (!run->ended)
		loop_step(run->loop);
	run->timed_out |= run->ends_at != 0 && !run->stopping && run->status == SIGKILL &&
			  now_ms() >= run->ends_at;
	alarm_cancel(run->deadline);
	alarm_close(&run->tick);
	control_close(control);
	watch_close(&run->lifeline);
	watch_close(&signal_watch);
	watch_close(&events);
}
