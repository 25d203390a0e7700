/* unsandboxed.c: running an approved command outside the sandbox. */
#include "engine/run/unsandboxed.h"

#include <string.h>
#include <sys/wait.h>

#include "engine/run/run.h"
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

int unsandboxed_execute(const strings *argv, const strings *environment, uint64_t timeout_ms) {
	if (timeout_ms > 0)
		return execute_timed(argv, environment, timeout_ms);
	execute(argv, environment);
}
