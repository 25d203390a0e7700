/*
 * reader.c: running a program that may read files, and print, and nothing else.
 *
 * A seccomp allow-list does it all, with no namespace: so it is quick, and works where no sandbox
 * can be built, as doctor needs.
 */
#include "platform/reader.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/linux/filter.h"
#include "platform/pipe.h"

enum { EXIT_NOT_STARTED = 127, CHUNK = 65536 };
#define MAX_MEMORY ((rlim_t)4 << 30)

static void become(const struct reader *reader, int output) {
	int fds[] = {reader->input, output, open("/dev/null", O_WRONLY | O_CLOEXEC)};

	for (size_t i = 0; i < COUNT(fds); i++)
		fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, (int)COUNT(fds));
	for (size_t i = 0; i < COUNT(fds); i++)
		if (dup2(fds[i], (int)i) < 0)
			return;
	if (reader->function == NULL) /* a copy of us starts with all our memory */
		setrlimit(RLIMIT_DATA, &(struct rlimit){MAX_MEMORY, MAX_MEMORY});
	setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
	if (close_range(COUNT(fds), ~0U, 0) != 0 || setsid() < 0 || chdir(reader->directory) != 0 ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) != 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
	    !filter_allow_only(reader->edits ? ALLOW_LIST_EDITOR : ALLOW_LIST_READER))
		return;
	if (reader->function != NULL)
		_exit(reader->function() ? EXIT_SUCCESS : EXIT_FAILURE);
	execve(reader->argv.items[0], (char **)reader->argv.items,
	       (char **)reader->environment.items);
}

/* Returns 0 at the end of the output, or else an errno value. */
static int collect(int fd, struct buffer *output, size_t limit) {
	uint64_t deadline = now_ms() + (uint64_t)READER_SECONDS * 1000;

	while (output->length <= limit) {
		if (!fd_wait_readable(fd, ms_until(deadline)))
			return ETIMEDOUT;
		ssize_t got = fd_read_some(fd, output, CHUNK);
		if (got <= 0)
			return got == 0 ? 0 : errno;
	}
	return EFBIG;
}

static void explain_no_start(const char *program, struct error *err) {
	error_set(err, 0, "cannot start %s with its descriptors closed and under a seccomp filter",
		  program);
	error_cure(err, "check that it works, and run `cordon doctor` to check this machine");
}

static int supervise(const struct reader *reader, struct buffer *output, struct error *err) {
	const char *program = reader->function != NULL ? "a parser" : reader->argv.items[0];
	int ends[2] = {-1, -1};
	pid_t pid = pipe_open(ends) ? fork() : -1;
	int status = 0;

	if (pid == 0) {
		become(reader, ends[1]);
		_exit(EXIT_NOT_STARTED);
	}
	auto_close int printed = ends[0];
	if (pid < 0) {
		error_set(err, errno, "cannot start %s", program);
		error_cure(err, "this user is at a resource limit: end some processes, or raise it "
				"(ulimit -a)");
		fd_close(&ends[1]);
		return -1;
	}

	fd_close(&ends[1]);
	int code = collect(printed, output, reader->limit);
	/* It may have closed its output and stayed. */
	auto_close int process = (int)syscall(SYS_pidfd_open, pid, 0);
	if (code == 0 && process >= 0 && !fd_wait_readable(process, READER_SECONDS * 1000))
		code = ETIMEDOUT;
	if (code != 0)
		kill(pid, SIGKILL);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid)
		error_set(err, errno, "cannot wait for %s", program);
	else if (code == ETIMEDOUT)
		error_set(err, 0, "%s took more than %d s", program, READER_SECONDS);
	else if (code != 0)
		error_set(err, code, "cannot take the answer of %s", program);
	else if (!WIFEXITED(status))
		error_set(err, 0, "%s was killed by signal %d", program, WTERMSIG(status));
	else if (WEXITSTATUS(status) == EXIT_NOT_STARTED)
		explain_no_start(program, err);
	else
		return WEXITSTATUS(status);
	return -1;
}

int reader_run(const struct reader *reader, struct buffer *output, struct error *err) {
	struct sigaction inherited;

	/* Our caller may have left it ignored, which discards a child's status. */
	sigaction(SIGCHLD, NULL, &inherited);
	if (inherited.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_DFL);
	int status = supervise(reader, output, err);
	if (inherited.sa_handler == SIG_IGN)
		signal(SIGCHLD, SIG_IGN);
	return status;
}
