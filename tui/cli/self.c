/* self.c: starting this program again. */
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tui/cli/cli.h"

static void become(const strings *argv, const int *fds, size_t fd_count, char *const *environment) {
	int moved[8];
	sigset_t none;

	setsid();
	for (size_t i = 0; i < fd_count && i < COUNT(moved); i++)
		moved[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, (int)fd_count);
	for (size_t i = 0; i < fd_count && i < COUNT(moved); i++)
		if (dup2(moved[i], (int)i) < 0)
			return;
	close_range((unsigned)fd_count, ~0U, 0);
	if (isatty(STDIN_FILENO))
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* By this name it is still there after an upgrade has replaced the file. */
	execve("/proc/self/exe", (char **)argv->items, environment);
}

pid_t self_spawn(const strings *argv, const int *fds, size_t fd_count, char *const *environment,
		 struct error *err) {
	pid_t pid = fork();

	if (pid == 0) {
		become(argv, fds, fd_count, environment);
		say("cannot start Cordon again: %s", strerror(errno));
		_exit(EXIT_CORDON);
	}
	if (pid < 0)
		error_set(err, errno, "cannot start a process");
	return pid;
}
