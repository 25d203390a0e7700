/*
 * relay.c: between the user's terminal and the command's.
 *
 * A command that has the terminal to itself gets every key. In a pipeline or in the background it
 * starts as a background job of its own terminal, and we take keys only once the kernel has
 * stopped it for wanting them. So "less" in "cordon run x | less" keeps its keys.
 *
 * Other programs may print to the user's terminal meanwhile, so it goes on translating line ends.
 */
#include "engine/run/relay.h"

#include <string.h>
#include <sys/stat.h>

#include "engine/run/screen_modes.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/terminal.h"

enum { CHUNK = 16384 };
enum { CHUNKS_IN_A_PTY = 32 }; /* at most: a read gives 4 KiB, and a pty holds 68 */

enum { REDRAW_MS = 300 }; /* longer than programs wait for a resize to end */

struct relay {
	int keyboard, screen, master;
	struct watch *keyboard_watch, *screen_watch, *master_watch;
	struct terminal_loan loan;
	struct buffer keys;   /* that the command's terminal has not taken yet */
	struct buffer output; /* that the user's has not */
	bool verbatim;	      /* output has a line feed that must not return the cursor */
	char last_byte;
	struct excerpt_finder finder;
	struct screen_modes screen_modes;
	bool covered; /* a question has a screen of its own */
	struct alarm *true_size;
	bool modes_settled; /* the command's terminal has those meant for a foreground job */
	bool wants_keys, lent, interrupt_seen;
};

bool relay_starts_in_foreground(void) {
	struct stat output;
	bool piped = fstat(STDOUT_FILENO, &output) != 0 || S_ISFIFO(output.st_mode) ||
		     S_ISSOCK(output.st_mode);

	return isatty(STDIN_FILENO) && !piped && terminal_is_foreground(STDIN_FILENO);
}

static void update(struct relay *relay) {
	bool typing = relay->keys.length > 0;
	bool printing = relay->output.length > 0;

	/* While a question is up the command must neither get its keys nor draw over it. */
	watch_set(relay->keyboard_watch,
		  relay->loan.taken && !relay->lent && !typing ? UV_READABLE : 0);
	watch_set(relay->screen_watch, printing ? UV_WRITABLE : 0);
	watch_set(relay->master_watch,
		  (relay->lent || printing ? 0 : UV_READABLE) | (typing ? UV_WRITABLE : 0));
}

/* Drops what a write took, or everything if it failed for good. */
static void consume(struct buffer *pending, ssize_t written) {
	if (written >= 0 || errno != EAGAIN)
		buffer_consume(pending, written >= 0 ? (size_t)written : pending->length);
}

static void send_keys(struct relay *relay) {
	consume(&relay->keys, write(relay->master, buffer_text(&relay->keys), relay->keys.length));
}

static void send_output(struct relay *relay) {
	struct buffer *output = &relay->output;

	if (relay->verbatim && relay->loan.taken)
		consume(output,
			terminal_write_verbatim(relay->screen, output->data, output->length));
	else
		consume(output, write(relay->screen, output->data, output->length));
}

/* Without branches, and in blocks of a fixed size, so that the compiler uses vector code. */
static bool has_bare_line_feed(const char *bytes, size_t size, char previous) {
	enum { BLOCK = 64 };
	unsigned char found = bytes[0] == '\n' && previous != '\r';
	size_t at = 1;

	for (; at + BLOCK <= size; at += BLOCK)
		for (size_t i = 0; i < BLOCK; i++)
			found |= (bytes[at + i] == '\n') & (bytes[at + i - 1] != '\r');
	for (; at < size; at++)
		found |= (bytes[at] == '\n') & (bytes[at - 1] != '\r');
	return found;
}

/* Each line feed has one before it, unless it is the first byte, and takes its place. */
static size_t drop_carriage_returns(char *bytes, size_t size) {
	const char *end = bytes + size;
	char *kept = bytes;

	for (const char *line = bytes, *next; line < end; line = next) {
		next = memchr(line + 1, '\n', (size_t)(end - line - 1)) ?: end;
		size_t length = (size_t)(next - line) - (next < end);

		memmove(kept, line, length);
		kept += length;
	}
	return (size_t)(kept - bytes);
}

static bool fetch_output(struct relay *relay) {
	char bytes[CHUNK];
	ssize_t got = read(relay->master, bytes, sizeof(bytes) - 1);

	if (got <= 0) {
		if (got == 0 || errno != EAGAIN)
			watch_close(&relay->master_watch);
		return false;
	}
	size_t size = (size_t)got;
	/* A line end that is cut in two would reach the user with a second carriage return. */
	if (bytes[size - 1] == '\r' && read(relay->master, bytes + size, 1) == 1)
		size++;
	excerpt_finder_feed(&relay->finder, bytes, size);
	screen_modes_feed(&relay->screen_modes, bytes, size);
	relay->verbatim = has_bare_line_feed(bytes, size, relay->last_byte);
	relay->last_byte = bytes[size - 1];
	if (!relay->verbatim && terminal_translates_line_ends(relay->screen))
		size = drop_carriage_returns(bytes, size);
	buffer_add(&relay->output, bytes, size);
	return true;
}

/* Waits until the user has what the command has printed so far, or the run must end. */
static void flush_output(struct relay *relay) {
	int chunks = 0;

	do {
		while (relay->output.length > 0) {
			if (fd_wait_writable(relay->screen))
				send_output(relay);
			else
				buffer_truncate(&relay->output, 0);
		}
	} while (chunks++ < CHUNKS_IN_A_PTY && fetch_output(relay));
}

/* Closing the master is how the command learns that its terminal is gone. */
static void hang_up(struct relay *relay) {
	terminal_give_back(&relay->loan, relay->keyboard);
	relay->wants_keys = false;
	watch_close(&relay->keyboard_watch);
	watch_close(&relay->master_watch);
	fd_close(&relay->master);
}

static void on_keyboard(void *context, UNUSED int events) {
	struct relay *relay = context;
	ssize_t got = fd_read_some(relay->keyboard, &relay->keys, CHUNK);

	if (got > 0) {
		relay->interrupt_seen |= memchr(relay->keys.data, relay->loan.before.c_cc[VINTR],
						relay->keys.length) != NULL;
		send_keys(relay);
	} else if (got == 0 ? !isatty(relay->keyboard) : errno != EAGAIN) {
		hang_up(relay);
	}
	update(relay);
}

static void on_screen(void *context, UNUSED int events) {
	send_output(context);
	update(context);
}

static void on_master(void *context, int events) {
	struct relay *relay = context;

	if (events & UV_WRITABLE)
		send_keys(relay);
	if ((events & UV_READABLE) && !relay->lent && relay->output.length == 0 &&
	    fetch_output(relay))
		send_output(relay);
	update(relay);
}

/* In raw mode an end of file that was typed ahead would turn into a NUL, so fetch it first. */
static void take_typed_ahead(struct relay *relay) {
	struct termios modes;

	if (tcgetattr(relay->keyboard, &modes) != 0 || !(modes.c_lflag & ICANON))
		return;
	while (relay->keys.length < CHUNK && fd_wait_readable(relay->keyboard, 0)) {
		ssize_t got = fd_read_some(relay->keyboard, &relay->keys, CHUNK);

		if (got == 0)
			buffer_add_byte(&relay->keys, modes.c_cc[VEOF]);
		if (got <= 0)
			return;
	}
}

static bool take_keys(struct relay *relay) {
	relay->wants_keys = true;
	if (!terminal_is_foreground(relay->keyboard))
		return false;
	if (!relay->loan.taken && !relay->lent) {
		/* A background job started with the modes of the shell's line editor. */
		if (!relay->modes_settled)
			terminal_copy_modes(relay->keyboard, relay->master);
		relay->modes_settled = true;
		terminal_copy_size(relay->keyboard, relay->master);
		take_typed_ahead(relay);
		terminal_take(&relay->loan, relay->keyboard, TERMINAL_RAW_INPUT);
	}
	update(relay);
	return true;
}

static void give_keys_back(struct relay *relay) {
	terminal_give_back(&relay->loan, relay->keyboard);
	update(relay);
}

static int find_screen(int keyboard) {
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			return fd;
	return keyboard;
}

static struct watch *watch_terminal(uv_loop_t *loop, struct relay *relay, int original, int *copy,
				    void (*ready)(void *, int)) {
	bool shared;

	*copy = terminal_reopen(original, &shared);
	struct watch *watch = watch_open(loop, *copy, ready, relay);
	fd_set_blocking(*copy, shared);
	return watch;
}

static void restore_size(void *context) {
	struct relay *relay = context;

	terminal_copy_size(relay->keyboard, relay->master);
}

struct relay *relay_open(uv_loop_t *loop, int keyboard, int master, bool foreground,
			 struct excerpts *excerpts) {
	struct relay *relay = xcalloc(1, sizeof(*relay));

	relay->master = master;
	relay->finder.excerpts = excerpts;
	relay->master_watch = watch_open(loop, master, on_master, relay);
	relay->keyboard_watch =
		watch_terminal(loop, relay, keyboard, &relay->keyboard, on_keyboard);
	relay->screen_watch =
		watch_terminal(loop, relay, find_screen(keyboard), &relay->screen, on_screen);
	relay->true_size = alarm_open(loop, restore_size, relay);
	relay->modes_settled = foreground;
	if (foreground)
		take_keys(relay);
	update(relay);
	return relay;
}

void relay_resize(struct relay *relay, struct sandbox *sandbox) {
	if (relay != NULL)
		terminal_copy_size(relay->keyboard, relay->master);
	if (relay == NULL || !relay->loan.taken) /* its terminal tells only a foreground job */
		sandbox_signal(sandbox, SIGWINCH);
}

/* A program that reads single keys also moves the cursor, and would lose count of its lines. */
bool relay_draws_its_screen(const struct relay *relay) {
	struct termios modes;

	if (relay->screen_modes.alternate)
		return true;
	return tcgetattr(relay->master, &modes) == 0 && !(modes.c_lflag & ICANON) &&
	       !text_equal(env_value("TERM") ?: "dumb", "dumb");
}

static void cover(struct relay *relay, bool covered) {
	auto_buffer struct buffer out = {0};

	relay->covered = covered;
	(covered ? screen_modes_suspend : screen_modes_resume)(&relay->screen_modes, &out);
	fd_write(relay->screen, out.data, out.length);
	/* Only a real change of size makes every program draw all of its screen. */
	if (!covered && relay->screen_modes.alternate) {
		terminal_copy_narrower(relay->keyboard, relay->master);
		alarm_set(relay->true_size, REDRAW_MS);
	}
}

void relay_lend(struct relay *relay, bool lent) {
	if (lent && !relay->lent)
		flush_output(relay);
	if (lent != relay->covered && (!lent || relay_draws_its_screen(relay)))
		cover(relay, lent);
	relay->lent = lent;
	if (!lent && relay->wants_keys)
		take_keys(relay);
	update(relay);
}

void relay_continue(struct relay *relay, struct sandbox *sandbox) {
	bool foreground = false;

	if (relay != NULL && relay->wants_keys) {
		if (!relay->lent) /* after a SIGSTOP the shell has set its own modes */
			give_keys_back(relay);
		foreground = take_keys(relay);
	}
	sandbox_resume(sandbox, foreground);
}

/*
 * Stops us as the signal's default action would. Returns whether it did: the kernel does not stop
 * a job that has no shell to continue it. Either way a SIGCONT is pending afterwards, so that the
 * command goes on only after it has got what else was sent meanwhile, as by "kill %1".
 */
static bool stop_with(int signal, bool whole_job) {
	sigset_t set;
	sigset_t before;

	sigemptyset(&set);
	sigaddset(&set, signal);
	kill(whole_job ? 0 : getpid(), signal);
	sigprocmask(SIG_UNBLOCK, &set, &before);
	sigprocmask(SIG_SETMASK, &before, NULL);
	sigpending(&set);
	kill(getpid(), SIGCONT);
	return sigismember(&set, SIGCONT) == 1;
}

static void serve_terminal_access(struct relay *relay, struct sandbox *sandbox, int signal) {
	if (take_keys(relay)) {
		sandbox_resume(sandbox, true);
		return;
	}
	flush_output(relay);
	if (!stop_with(signal, true))
		hang_up(relay); /* nobody can bring us to the foreground, so no key will come */
}

void relay_command_stopped(struct relay *relay, struct sandbox *sandbox, int signal,
			   bool suspending) {
	if (relay == NULL) {
		/* If it stopped by itself, no shell is there to continue us. */
		if (suspending)
			stop_with(SIGTSTP, false);
	} else if (signal == SIGTTIN || signal == SIGTTOU) {
		serve_terminal_access(relay, sandbox, signal);
	} else {
		bool had_keys = relay->loan.taken; /* then the rest of the job missed the Ctrl-Z */

		if (!relay->lent) {
			flush_output(relay);
			give_keys_back(relay);
		}
		stop_with(SIGTSTP, had_keys && !suspending);
	}
}

bool relay_close(struct relay *relay) {
	if (relay == NULL)
		return false;
	flush_output(relay);
	hang_up(relay);
	alarm_close(&relay->true_size);
	watch_close(&relay->screen_watch);
	fd_close(&relay->keyboard);
	fd_close(&relay->screen);

	bool interrupted = relay->interrupt_seen;
	excerpt_finder_finish(&relay->finder);
	buffer_free(&relay->keys);
	buffer_free(&relay->output);
	free(relay);
	return interrupted;
}
