/* unsandboxed.c: running an approved command outside the sandbox. */
#include "engine/run/unsandboxed.h"

#include <poll.h>
#include <string.h>
#include <sys/wait.h>

#include "engine/run/run.h"
#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "platform/terminal.h"

__attribute__((noreturn)) static void execute(const strings *argv, const strings *environment) {
	static char *none[] = {NULL};

	execve(argv->items[0], (char **)argv->items,
	       environment->count > 0 ? (char **)environment->items : none);
	say("cannot run %s: %s", argv->items[0], strerror(errno));
	_exit(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

struct child {
	pid_t pid;
	pid_t target;	   /* for kill(): its group, unless it shares ours */
	uint64_t deadline; /* 0: none */
	bool stopping, timed_out;
};

static void stop(struct child *child) {
	kill(child->target, child->stopping ? SIGKILL : SIGTERM);
	kill(child->target, SIGCONT);
	child->stopping = true;
	child->deadline = now_ms() + KILL_AFTER_MS;
}

static int supervise(struct child *child, int signals, int lifeline) {
	struct pollfd waiting[] = {{.fd = signals, .events = POLLIN}, {.fd = lifeline ?: -1}};
	bool from_terminal = false;
	int status = 0;

	while (!process_has_ended(child->pid)) {
		poll(waiting, COUNT(waiting), ms_until(child->deadline));
		int number = signals_next(signals, &from_terminal);

		if (ms_until(child->deadline) == 0) {
			child->timed_out |= !child->stopping;
			stop(child);
		} else if (waiting[1].revents != 0 || (lifeline != 0 && number == SIGTERM)) {
			/* The caller has gone, or has cancelled the call. */
			waiting[1].fd = -1;
			if (!child->stopping)
				stop(child);
		} else if (number != 0 && number != SIGCHLD && !from_terminal) {
			kill(child->target, number);
		}
	}
	if (child->stopping)
		kill(child->target, SIGKILL);
	waitpid(child->pid, &status, 0);
	return status;
}

static bool always(UNUSED void *context) {
	return true;
}

/* With no sandbox to end, the best that we can do is to signal the command's group. */
int unsandboxed_execute(const struct run_options *options, const strings *environment) {
	bool own_group = terminal_find() < 0; /* on a terminal it must stay the foreground job */
	sigset_t before;

	if (options->timeout_ms == 0 && options->lifeline == 0)
		execute(&options->argv, environment);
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
		execute(&options->argv, environment);
	}

	struct child child = {pid, own_group ? -pid : pid,
			      options->timeout_ms > 0 ? now_ms() + options->timeout_ms : 0};
	int status = supervise(&child, signals, options->lifeline);
	if (!child.timed_out)
		process_exit_like(status);
	terminal_unblock(STDERR_FILENO);
	fd_limit_waits(always, NULL);
	say("the command timed out after %g s and was stopped", (double)options->timeout_ms / 1000);
	process_exit_like(W_EXITCODE(EXIT_TIMED_OUT, 0));
}
