/* process.c: this process, and starting this program again. */
#include "platform/process.h"

#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/base/path.h"
#include "platform/base/text.h"

#define SELF "/proc/self/exe"

static struct rlimit child_fd_limit; /* zero: as ours */

void process_set_name(const char *name) {
	prctl(PR_SET_NAME, name, 0, 0, 0);
}

void process_forbid_dumps(void) {
	prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
}

void process_raise_fd_limit(void) {
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

size_t process_raise_own_fd_limit(void) {
	getrlimit(RLIMIT_NOFILE, &child_fd_limit);
	process_raise_fd_limit();
	return (size_t)sysconf(_SC_OPEN_MAX);
}

void process_release_memory(void) {
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

const char *process_own_path(struct arena *arena) {
	return path_link_text(arena, SELF);
}

int process_open_self(void) {
	return open(SELF, O_RDONLY | O_CLOEXEC);
}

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
	if (child_fd_limit.rlim_max != 0)
		setrlimit(RLIMIT_NOFILE, &child_fd_limit);
	if (isatty(STDIN_FILENO))
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* By this name it is still there after an upgrade has replaced the file. */
	execve(SELF, (char **)argv->items, environment);
}

pid_t process_spawn_self(const strings *argv, const int *fds, size_t fd_count,
			 char *const *environment, struct error *err) {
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

static int is_below_any(struct dl_phdr_info *library, UNUSED size_t size, void *directories) {
	vec_each (directory, (const strings *)directories)
		if (text_starts(library->dlpi_name, *directory))
			return 1;
	return 0;
}

bool process_uses_library_path(void) {
	auto_arena struct arena arena = {0};
	strings directories = strings_split(&arena, env_value("LD_LIBRARY_PATH") ?: "", ":");

	return dl_iterate_phdr(is_below_any, &directories) != 0;
}

bool process_has_ended(pid_t pid) {
	siginfo_t info = {0};

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       info.si_pid != 0;
}

void process_die_by(int signal_number, bool whole_group) {
	sigset_t set;

	process_forbid_dumps(); /* the command has dumped its own core, if any */
	signal(signal_number, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, signal_number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	kill(whole_group ? 0 : getpid(), signal_number);
}

/* Not exit(): libuv would wait there for a name lookup that nobody needs any more. */
void process_exit_like(int wait_status) {
	fflush(NULL);
	if (WIFSIGNALED(wait_status))
		process_die_by(WTERMSIG(wait_status), false);
	check_for_leaks();
	_exit(WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
}
