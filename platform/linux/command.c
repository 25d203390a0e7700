/* command.c: starting the command, with its last rights given up. */
#include "platform/linux/command.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "platform/base/fd.h"
#include "platform/linux/landlock.h"
#include "platform/linux/privileges.h"
#include "platform/terminal.h"

enum { CHILD_STACK = 256 << 10 };

/* The child shares init's memory until it executes the program, and leaves its results here. */
struct launch {
	struct command *command;
	const struct plan *plan;
	const struct inheritance *inheritance;
	int ruleset;
	struct error *err;
};

static bool open_pty(struct command *command, int model, int *master) {
	*master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (*master < 0 || unlockpt(*master) != 0)
		return false;
	command->terminal = ioctl(*master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (command->terminal < 0)
		return false;
	terminal_copy_modes(model, command->terminal);
	terminal_copy_size(model, command->terminal);
	return ioctl(command->terminal, TIOCSCTTY, 0) == 0;
}

/* Sets *terminal to the first that is one. */
static bool find_terminal(const struct inheritance *inheritance, int *terminal, struct error *err) {
	for (size_t i = 0; i < inheritance->fd_count; i++) {
		int fd = inheritance->fds[i];

		if (!isatty(fd))
			continue;
		if (*terminal < 0) {
			*terminal = fd;
		} else if (fd > STDERR_FILENO && !terminal_same(*terminal, fd)) {
			error_set(err, 0, "descriptor %d is a second terminal; only one is relayed",
				  fd);
			return error_cure(err, "pass a pipe, or list the device in cordon.devices");
		}
	}
	return true;
}

/* The command never holds the user's terminal: even through stderr it could read keys. */
bool command_prepare(struct command *command, const struct inheritance *inheritance, int *master,
		     struct error *err) {
	int model = -1;

	*command = (struct command){.pid = -1, .terminal = -1};
	if (!find_terminal(inheritance, &model, err))
		return false;
	if (model < 0)
		return true;

	bool replaced = open_pty(command, model, master);
	for (size_t i = 0; replaced && i < inheritance->fd_count; i++)
		if (isatty(inheritance->fds[i]))
			replaced = dup2(command->terminal, inheritance->fds[i]) >= 0;
	if (replaced)
		return true;
	error_set(err, errno, "cannot give the command a terminal");
	return error_cure(err, "close some terminals, or raise kernel.pty.max with sysctl");
}

/* The hard limit lies grace above the soft one, and never above what it was. */
static bool lower_limit(int resource, uint64_t value, uint64_t grace) {
	struct rlimit limit;

	if (value == 0)
		return true;
	if (getrlimit(resource, &limit) != 0)
		return false;
	limit.rlim_cur = value < limit.rlim_cur ? value : limit.rlim_cur;
	limit.rlim_max = value + grace < limit.rlim_max ? value + grace : limit.rlim_max;
	return setrlimit(resource, &limit) == 0;
}

static bool apply_limits(const struct plan_switches *switches) {
	uint64_t processes = switches->limits.processes;
	uint64_t ours = switches->trap_renames ? 2 : 1; /* init, and its copier */

	return lower_limit(RLIMIT_NPROC, processes > 0 ? processes + ours : 0, 0) &&
	       lower_limit(RLIMIT_DATA, switches->limits.memory_mib << 20, 0) &&
	       lower_limit(RLIMIT_FSIZE, switches->limits.file_size_mib << 20, 0) &&
	       lower_limit(RLIMIT_CPU, switches->limits.cpu_seconds, 1);
}

static unsigned filter_options(const struct plan_switches *switches) {
	return (switches->broker ? FILTER_BROKER : 0U) |
	       (switches->trace_writes || switches->trap_writes ? FILTER_TRACE : 0U) |
	       (switches->trap_renames ? FILTER_STAGED : 0U) |
	       (switches->all_unix_sockets ? FILTER_ALL_UNIX_SOCKETS : 0U) |
	       (switches->nested_namespaces ? FILTER_NESTED_NAMESPACES : 0U);
}

static bool confine(const struct launch *launch) {
	struct command *command = launch->command;
	const struct plan *plan = launch->plan;
	const struct inheritance *inheritance = launch->inheritance;
	struct error *err = launch->err;

	if (setpgid(0, 0) != 0 || (command->terminal >= 0 && plan->switches.foreground &&
				   tcsetpgrp(command->terminal, getpid()) != 0))
		return error_set(err, errno, "cannot make the command a job of its own");
	if (!privileges_set(PRIVILEGES_NONE))
		return error_set(err, errno, "cannot drop capabilities");
	if (chdir(plan->directory) != 0) {
		error_set(err, errno, "cannot enter %s in the sandbox", plan->directory);
		return error_cure(err, "start from a directory that this user may enter");
	}
	if (!landlock_enforce(launch->ruleset))
		return error_set(err, errno, "cannot enforce Landlock");
	if (!filter_install(filter_options(&plan->switches), &command->listener)) {
		error_set(err, errno, "cannot install the seccomp filter");
		return error_cure(err, "run `cordon doctor` to see what this kernel lacks");
	}
	if (setrlimit(RLIMIT_NOFILE, &inheritance->open_files) != 0 ||
	    !apply_limits(&plan->switches))
		return error_set(err, errno, "cannot apply cordon.limits");
	umask(inheritance->umask);
	sigaction(SIGCHLD, &inheritance->on_child, NULL);
	sigprocmask(SIG_SETMASK, &inheritance->blocked, NULL);
	return true;
}

static int execute(void *context) {
	static char *no_variables[] = {NULL};
	const struct launch *launch = context;
	const struct plan *plan = launch->plan;

	if (!confine(launch))
		return EXIT_CORDON;
	environ = plan->environment.count > 0 ? (char **)plan->environment.items : no_variables;
	execvp(plan->argv.items[0], (char **)plan->argv.items);
	launch->command->exec_code = errno;
	return errno == ENOENT ? 127 : 126;
}

/*
 * As posix_spawn() does it, with no copy of our memory. The descriptors are shared too, which is
 * how the filter's listener reaches init.
 */
static bool spawn(struct launch *launch) {
	/* For a script without a #! line, execvp() copies the arguments to the stack. */
	size_t size = CHILD_STACK + launch->plan->argv.count * 2 * sizeof(char *);
	char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	char **own_variables = environ;

	if (stack == MAP_FAILED)
		return false;
	launch->command->pid = clone(execute, stack + size,
				     CLONE_VM | CLONE_VFORK | CLONE_FILES | SIGCHLD, launch);
	environ = own_variables;
	munmap(stack, size);
	return launch->command->pid > 0;
}

bool command_start(struct command *command, const struct plan *plan, const struct layout *layout,
		   const struct inheritance *inheritance, struct error *err) {
	auto_close int ruleset = -1;

	if (!landlock_prepare(layout, inheritance->fds, inheritance->fd_count, &ruleset, err))
		return false;
	err->text[0] = '\0';
	if (spawn(&(struct launch){command, plan, inheritance, ruleset, err}))
		return err->text[0] == '\0';
	error_set(err, errno, "cannot start the command");
	return error_cure(err, "end some processes, or raise their limit (ulimit -u)");
}
