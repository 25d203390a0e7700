/*
 * init.c: process 1 of a sandbox. It builds the sandbox, starts the command, serves it, and
 * cleans up. It outlives a killed Cordon to do the last.
 */
#include "platform/linux/init.h"

#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/linux/blank.h"
#include "platform/linux/broker.h"
#include "platform/linux/command.h"
#include "platform/linux/copier.h"
#include "platform/linux/guard.h"
#include "platform/linux/layer.h"
#include "platform/linux/leftovers.h"
#include "platform/linux/namespaces.h"
#include "platform/linux/network.h"
#include "platform/linux/privileges.h"
#include "platform/linux/receipt.h"
#include "platform/linux/staging.h"
#include "platform/linux/stand_in.h"
#include "platform/linux/wire.h"
#include "platform/process.h"
#include "platform/signals.h"
#include "platform/socket.h"

struct init {
	int channel;
	int host_view; /* a mount namespace without our mounts, to clean up in */
	int children;  /* a signalfd for SIGCHLD */
	struct arena arena;
	struct inheritance inheritance;
	struct plan plan;
	struct layout layout;
	struct mounts mounts;
	struct guard *guard;
	struct outbox outbox;
	struct reopened_files reopened;
	struct sandbox_handles handles;
	struct command command;
	struct broker *broker;
	pid_t displaced;   /* the group that had the terminal before we went to the background */
	uint64_t deadline; /* 0: none */
	struct leftovers leftovers;
	bool ended;
	int status;
};

static bool close_other_fds(const struct init *init) {
	const struct inheritance *kept = &init->inheritance;

	for (unsigned from = 0;;) {
		unsigned next =
			(unsigned)init->channel >= from ? (unsigned)init->channel : UINT_MAX;

		for (size_t i = 0; i < kept->fd_count; i++)
			if ((unsigned)kept->fds[i] >= from && (unsigned)kept->fds[i] < next)
				next = (unsigned)kept->fds[i];
		if (next > from && close_range(from, next - 1, 0) != 0)
			return false;
		if (next == UINT_MAX)
			return true;
		from = next + 1;
	}
}

/* Sets aside what the caller left for the command, and takes on init's own state. */
static void inherit(struct init *init, const int *keep_fds, size_t keep_count) {
	struct inheritance *kept = &init->inheritance;
	sigset_t signals;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		kept->fds[kept->fd_count++] = fd;
	for (size_t i = 0; i < keep_count && kept->fd_count < COUNT(kept->fds); i++)
		kept->fds[kept->fd_count++] = keep_fds[i];

	setsid();
	/* Even if we are stopped, we must end the command when Cordon dies. */
	prctl(PR_SET_PDEATHSIG, SIGCONT, 0, 0, 0);
	kept->umask = umask(0);
	getrlimit(RLIMIT_NOFILE, &kept->open_files);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){kept->open_files.rlim_max, kept->open_files.rlim_max});
	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, &kept->blocked);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &kept->on_child);
}

static bool prepare(struct init *init, struct error *err) {
	struct wire_message ready = {.kind = WIRE_READY};

	if (err->text[0] != '\0' || !namespaces_enter(err))
		return false;
	if (!close_other_fds(init)) {
		error_set(err, errno, "cannot close the descriptors that the command must not get");
		return error_cure(err,
				  "use Linux 5.15 or later; a container must allow close_range");
	}
	init->children = signals_open((int[]){SIGCHLD, 0});
	init->host_view = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	if (init->host_view < 0 || init->children < 0 || unshare(CLONE_NEWNS) != 0)
		return error_set(err, errno, "cannot create a mount namespace");
	if (!network_prepare(&init->handles, err) ||
	    !mounts_prepare(&init->mounts, &ready.number, err))
		return false;
	if (!privileges_seal() || !privileges_set(PRIVILEGES_MOUNT) ||
	    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) != 0)
		return error_set(err, errno, "cannot drop capabilities");
	process_set_name("cordon-init");
	return wire_send(init->channel, &ready);
}

static bool hand_out(struct init *init, struct error *err) {
	struct wire_message message = {.kind = WIRE_HANDLES, .fd_count = WIRE_MAX_FDS};

	memcpy(message.fds, &init->handles, sizeof(init->handles));
	if (!wire_send(init->channel, &message))
		return error_set(err, errno, "cannot pass the proxy's ports out of the sandbox");
	for (size_t i = 0; i < message.fd_count; i++)
		fd_close(&message.fds[i]);
	return true;
}

/*
 * On a busy machine, whoever asks for the shortest time slice runs first when it wakes (Linux
 * 6.12). That keeps the guard quick, and gives init no larger share.
 */
static void wake_promptly(void) {
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice_ns, deadline, period;
	} scheduling = {0};

	if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof(scheduling), 0) != 0)
		return;
	scheduling.slice_ns = 500 * 1000;
	syscall(SYS_sched_setattr, 0, &scheduling, 0);
}

static bool start(struct init *init, struct error *err) {
	struct wire_message message;

	if (wire_receive(init->channel, &message, true) <= 0)
		_exit(0); /* Cordon has no use for this sandbox after all */
	auto_close int file = message.fds[0];
	if (!wire_unpack_plan(&init->arena, file, &init->plan, &init->layout))
		return error_set(err, errno, "cannot read the sandbox's plan");
	init->deadline = init->plan.switches.deadline;
	receipts_open(&init->layout);
	init->mounts.left_unheld |= !blanks_create(&init->layout);
	if (!network_build(&init->handles, &init->plan, err) ||
	    !inherited_confine(&init->reopened, init->inheritance.fds, init->inheritance.fd_count,
			       &init->plan.switches, err) ||
	    !mounts_build(&init->mounts, &init->layout, err))
		return false;
	init->handles.stand_ins = stand_ins_open(&init->mounts);
	privileges_set(PRIVILEGES_TIDY);
	init->guard = guard_create(&init->mounts, &init->layout, init->plan.directory,
				   &init->outbox, err);
	if (init->guard == NULL)
		return false;
	if (!privileges_set(PRIVILEGES_BROKER))
		return error_set(err, errno, "cannot drop capabilities");
	if (!command_prepare(&init->command, &init->inheritance, &init->handles.terminal, err) ||
	    !hand_out(init, err) ||
	    !command_start(&init->command, &init->plan, &init->layout, &init->inheritance, err))
		return false;

	if (init->plan.switches.trap_renames && !copier_start(init->command.listener.fd, err))
		return false;
	wake_promptly();
	init->broker = broker_create(&init->plan, init->command.listener, &init->outbox);
	/* Not sooner, or the command would inherit it; and before we read anything of its. */
	if (!filter_allow_only(ALLOW_LIST_INIT))
		return error_set(err, errno, "cannot install init's seccomp filter");
	wire_send(init->channel, &(struct wire_message){.kind = WIRE_STARTED});
	fd_set_blocking(init->channel, false);
	/* A reader sees the end of the command's output only once we let go of it too. */
	for (size_t i = 0; i < init->inheritance.fd_count; i++)
		close(init->inheritance.fds[i]);
	return true;
}

static void report(struct init *init, enum sandbox_event_kind kind, int number) {
	outbox_report(&init->outbox, kind, "", number);
}

static void reap(struct init *init) {
	int status;

	while (signals_next(init->children, NULL) != 0)
		continue;
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
		if (pid != init->command.pid || init->leftovers.since != 0)
			continue;
		if (WIFSTOPPED(status)) {
			report(init, SANDBOX_STOPPED, WSTOPSIG(status));
		} else {
			init->ended |= WIFSIGNALED(status);
			init->leftovers.since = now_ms();
			init->status = status;
		}
	}
}

static void forward_signal(const struct init *init, int signal) {
	pid_t pid = init->command.pid;
	bool private = signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGALRM;

	if (signal == SIGKILL)
		kill(-1, signal);
	else if (private || getpgid(pid) != pid || kill(-pid, signal) != 0)
		kill(pid, signal);
}

/* A shell inside may have passed the terminal on to one of its jobs, which must keep it. */
static void set_foreground(struct init *init, bool foreground) {
	int terminal = init->command.terminal;
	pid_t holder = tcgetpgrp(terminal);

	if (holder < 0 || foreground == (holder != getpgrp()))
		return;
	if (!foreground) {
		init->displaced = holder;
		tcsetpgrp(terminal, getpgrp());
	} else if (init->displaced == 0 || tcsetpgrp(terminal, init->displaced) != 0) {
		tcsetpgrp(terminal, getpgid(init->command.pid));
	}
}

static void resume(struct init *init, bool foreground) {
	set_foreground(init, foreground);
	forward_signal(init, SIGCONT);
}

static void send_sockets(struct init *init) {
	outbox_post(&init->outbox, &(struct sandbox_event){.kind = SANDBOX_SOCKETS,
							   .sockets = {socket_open_tcp(AF_INET),
								       socket_open_tcp(AF_INET6)}});
}

static void serve_requests(struct init *init) {
	struct wire_message message;
	int got;

	while ((got = wire_receive(init->channel, &message, false)) > 0) {
		if (message.kind == WIRE_SIGNAL)
			forward_signal(init, message.number);
		else if (message.kind == WIRE_RESUME)
			resume(init, message.number != 0);
		else if (message.kind == WIRE_FINISH_CONNECT)
			broker_finish(init->broker, message.ticket, message.number);
		else if (message.kind == WIRE_ANSWER_PORT)
			broker_answer_port(init->broker, message.ticket,
					   message.number != 0 ? &message.host : NULL);
		else if (message.kind == WIRE_WANT_SOCKETS)
			send_sockets(init);
	}
	init->ended |= got == 0;
}

static void run_guard(struct init *init, const struct pollfd fds[GUARD_FDS], uint64_t due) {
	bool woken = due != 0 && now_ms() >= due;
	struct error err;

	for (size_t i = 0; i < GUARD_FDS; i++)
		woken |= fds[i].revents != 0;
	if (!woken)
		return;
	privileges_set(PRIVILEGES_TIDY);
	if (!guard_serve(init->guard, fds, &err)) {
		kill(-1, SIGKILL);
		outbox_report(&init->outbox, SANDBOX_FAULT, err.text, 0);
		init->ended = true;
		init->status = SIGKILL;
	}
	privileges_set(PRIVILEGES_BROKER);
}

/* This poll() is the only place where init waits while the command runs. */
static void serve(struct init *init) {
	enum { CHILDREN, CHANNEL, BROKER, GUARD = BROKER + BROKER_FDS };

	if (init->command.exec_code != 0)
		report(init, SANDBOX_CANNOT_EXECUTE, init->command.exec_code);
	staging_report(init->mounts.staging, &init->outbox);
	layers_report(&init->mounts, &init->layout, &init->outbox);
	while (!init->ended) {
		short to_send = outbox_is_empty(&init->outbox) ? 0 : POLLOUT;
		struct pollfd waiting[GUARD + GUARD_FDS] = {
			[CHILDREN] = {.fd = init->children, .events = POLLIN},
			[CHANNEL] = {.fd = init->channel, .events = (short)(POLLIN | to_send)},
		};
		broker_poll_on(init->broker, &waiting[BROKER]);
		uint64_t guard_due = guard_poll_on(init->guard, &waiting[GUARD]);
		uint64_t due = init->leftovers.since != 0 ? now_ms() + LEFTOVERS_LOOK_EVERY_MS
							  : init->deadline;

		poll(waiting, COUNT(waiting),
		     broker_timeout(init->broker, ms_until(sooner(guard_due, due))));
		if (init->deadline != 0 && now_ms() >= init->deadline) {
			kill(-1, SIGKILL);
			init->deadline = 0;
		}
		run_guard(init, &waiting[GUARD], guard_due);
		if (waiting[CHILDREN].revents != 0)
			reap(init);
		if (waiting[CHANNEL].revents != 0) {
			outbox_flush(&init->outbox);
			serve_requests(init);
		}
		broker_serve(init->broker, &waiting[BROKER]);
		if (init->leftovers.since != 0 && !init->ended)
			init->ended = leftovers_settled(&init->leftovers);
	}
}

static void clean_up(struct init *init) {
	/* What a signal cut short, such as Ctrl-C, was not left running on purpose. */
	leftovers_end(init->ended && WIFEXITED(init->status) ? &init->outbox : NULL);
	if (init->layout.mounts.count == 0)
		return;
	copier_stop();
	privileges_set(PRIVILEGES_TIDY);
	inherited_finish(&init->reopened);
	guard_stop(init->guard);
	mounts_release(&init->mounts, &init->layout);
	/* Leaving drops all our mounts at once. A placeholder cannot be removed from under one. */
	if (setns(init->host_view, CLONE_NEWNS) != 0)
		return;
	guard_clean_up(init->guard, &init->layout, &init->outbox);
	receipts_remove(&init->layout);
	blanks_remove(&init->layout);
}

void init_main(int channel, const int *keep_fds, size_t keep_count, struct error *err) {
	struct init init = {.channel = channel, .outbox.channel = channel};

	inherit(&init, keep_fds, keep_count);
	bool started = prepare(&init, err) && start(&init, err);
	if (started)
		serve(&init);
	clean_up(&init);
	/* Nothing is left to guard, so the last words may wait for their reader. */
	fd_set_blocking(channel, true);
	outbox_flush(&init.outbox);
	if (started)
		report(&init, SANDBOX_EXITED, init.status);
	else
		wire_send(channel, &(struct wire_message){.kind = WIRE_FAILED, .error = *err});
	_exit(0);
}
