/*
 * relay.c: between the user's terminal and the command's.
 *
 * A command that has the terminal to itself gets every key. In a pipeline or in the background it
 * starts as a background job of its own terminal, and we take keys only once the kernel has
 * stopped it for wanting them. So "less" in "cordon run x | less" keeps its keys.
 */
#include <string.h>

#include "engine/run/parts.h"
#include "platform/base/fd.h"
#include "platform/terminal.h"

enum { CHUNK = 16384 };

struct relay {
	int user, output, master;
	struct watch *user_watch, *master_watch;
	struct terminal_loan loan;
	struct buffer keys; /* that the command's terminal has not taken yet */
	bool translates;    /* the command's terminal adds the carriage returns */
	bool wants_keys, lent, interrupt_seen;
};

bool relay_starts_in_foreground(void) {
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) &&
	       terminal_is_foreground(STDIN_FILENO);
}

static void update(struct relay *relay) {
	bool reading = relay->loan.taken && !relay->lent && relay->keys.length == 0;

	watch_set(relay->user_watch, reading ? UV_READABLE : 0);
	/* While a question is up the command must not be able to draw over it. */
	watch_set(relay->master_watch,
		  (relay->lent ? 0 : UV_READABLE) | (relay->keys.length > 0 ? UV_WRITABLE : 0));
}

static void send_keys(struct relay *relay) {
	ssize_t written = write(relay->master, buffer_text(&relay->keys), relay->keys.length);

	if (written >= 0 || errno != EAGAIN)
		buffer_consume(&relay->keys, written >= 0 ? (size_t)written : relay->keys.length);
	update(relay);
}

/* Closing the master is how the command learns that its terminal is gone. */
static void hang_up(struct relay *relay) {
	watch_close(&relay->user_watch);
	watch_close(&relay->master_watch);
	fd_close(&relay->master);
}

static void on_keys(void *context, UNUSED int events) {
	struct relay *relay = context;
	ssize_t got = fd_read_some(relay->user, &relay->keys, CHUNK);

	if (got == 0 || (got < 0 && errno != EAGAIN)) {
		hang_up(relay);
	} else if (got > 0) {
		relay->interrupt_seen = memchr(relay->keys.data, relay->loan.before.c_cc[VINTR],
					       relay->keys.length) != NULL;
		send_keys(relay);
	}
}

static bool pass_output(struct relay *relay) {
	char bytes[CHUNK];
	ssize_t got = read(relay->master, bytes, sizeof(bytes));

	if (got > 0)
		fd_write(relay->output, bytes, (size_t)got);
	else if (got == 0 || errno != EAGAIN)
		watch_close(&relay->master_watch);
	return got > 0;
}

static void on_master(void *context, int events) {
	struct relay *relay = context;

	if (events & UV_WRITABLE)
		send_keys(relay);
	if ((events & UV_READABLE) && !relay->lent)
		pass_output(relay);
}

/* In raw mode an end of file that was typed ahead would turn into a NUL, so fetch it first. */
static void take_typed_ahead(struct relay *relay) {
	struct termios modes;

	if (tcgetattr(relay->user, &modes) != 0 || !(modes.c_lflag & ICANON))
		return;
	while (relay->keys.length < CHUNK && fd_wait_readable(relay->user, 0)) {
		ssize_t got = fd_read_some(relay->user, &relay->keys, CHUNK);

		if (got < 0)
			return;
		if (got == 0 || relay->keys.data[relay->keys.length - 1] != '\n')
			buffer_add_byte(&relay->keys, modes.c_cc[VEOF]);
		if (got == 0)
			return;
	}
}

static bool take_keys(struct relay *relay) {
	if (!terminal_is_foreground(relay->user))
		return false;
	if (!relay->loan.taken && !relay->lent) {
		take_typed_ahead(relay);
		terminal_take(&relay->loan, relay->user,
			      relay->translates ? TERMINAL_RAW : TERMINAL_RAW_INPUT);
	}
	relay->wants_keys = true;
	update(relay);
	return true;
}

struct relay *relay_open(struct run *run, int master) {
	struct relay *relay = xcalloc(1, sizeof(*relay));
	int found = terminal_find();
	bool shared = true;

	relay->master = master;
	relay->user =
		found >= 0 ? terminal_reopen(found, &shared) : open("/dev/tty", O_RDWR | O_CLOEXEC);
	relay->output = isatty(STDOUT_FILENO)	? STDOUT_FILENO
			: isatty(STDERR_FILENO) ? STDERR_FILENO
						: relay->user;
	relay->translates = run->plan.switches.foreground;
	relay->user_watch = watch_open(run->loop, relay->user, on_keys, relay);
	relay->master_watch = watch_open(run->loop, master, on_master, relay);
	fd_set_blocking(relay->user, shared);
	if (run->plan.switches.foreground)
		take_keys(relay);
	update(relay);
	return relay;
}

void relay_resize(struct relay *relay) {
	terminal_copy_size(relay->user, relay->master);
}

void relay_lend(struct relay *relay, bool lent) {
	for (int i = 0; lent && i < 4 && pass_output(relay); i++)
		continue;
	relay->lent = lent;
	if (!lent && relay->wants_keys)
		take_keys(relay);
	update(relay);
}

void relay_continue(struct run *run) {
	struct relay *relay = run->relay;

	if (relay != NULL)
		relay_resize(relay);
	sandbox_resume(run->sandbox, relay != NULL && relay->wants_keys && take_keys(relay));
}

/* Stops us as the signal's default action would, and returns once we are continued. */
static void stop_with(int signal, bool whole_job) {
	sigset_t set;
	sigset_t before;

	sigemptyset(&set);
	sigaddset(&set, signal);
	kill(whole_job ? 0 : getpid(), signal);
	sigprocmask(SIG_UNBLOCK, &set, &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

void relay_command_stopped(struct run *run, int signal) {
	struct relay *relay = run->relay;
	bool for_keys = signal == SIGTTIN || signal == SIGTTOU;

	/* With no terminal, no shell is there to continue us; and we must stay able to time out. */
	if (relay == NULL && signal != SIGTSTP)
		return;
	if (relay != NULL && for_keys && take_keys(relay)) {
		sandbox_resume(run->sandbox, true);
		return;
	}
	bool had_keys = relay != NULL && relay->loan.taken;
	if (relay != NULL) {
		while (pass_output(relay))
			continue;
		relay->wants_keys |= for_keys;
		terminal_give_back(&relay->loan, relay->user);
		update(relay);
	}
	stop_with(signal == SIGSTOP ? SIGTSTP : signal, had_keys || for_keys);
	if (relay != NULL && for_keys && !terminal_is_foreground(relay->user))
		usleep(100000); /* an orphaned job is never stopped, and must not spin */
	relay_continue(run);
}

bool relay_close(struct relay *relay) {
	if (relay == NULL)
		return false;
	while (pass_output(relay))
		continue;
	terminal_give_back(&relay->loan, relay->user);
	hang_up(relay);
	fd_close(&relay->user);

	bool interrupted = relay->interrupt_seen;
	buffer_free(&relay->keys);
	free(relay);
	return interrupted;
}
