/* terminal.c: the user's terminal, as Cordon borrows it. */
#include "platform/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"

int terminal_find(void) {
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			return fd;
	return -1;
}

int terminal_reopen(int fd, bool *shared) {
	int flags = O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC;
	char path[FD_PATH_SIZE];
	unsigned number;
	bool is_master = ioctl(fd, TIOCGPTN, &number) == 0; /* opening one makes another */
	int copy =
		is_master ? -1 : open(tcgetsid(fd) >= 0 ? "/dev/tty" : path_of_fd(path, fd), flags);

	*shared = copy < 0;
	return copy >= 0 ? copy : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

void terminal_unblock(int fd) {
	bool shared;
	auto_close int copy = isatty(fd) ? terminal_reopen(fd, &shared) : -1;

	if (copy >= 0)
		dup2(copy, fd);
}

bool terminal_is_foreground(int fd) {
	pid_t group = tcgetpgrp(fd);

	return group < 0 || group == getpgrp(); /* one that is not ours to control has no jobs */
}

/* Works from the background too, where the kernel would otherwise stop us. */
static void set_modes(int fd, const struct termios *modes) {
	sigset_t stop;
	sigset_t before;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTTOU);
	sigprocmask(SIG_BLOCK, &stop, &before);
	tcsetattr(fd, TCSANOW, modes);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

void terminal_take(struct terminal_loan *loan, int fd, enum terminal_mode mode) {
	struct termios *ours = &loan->ours;

	if (loan->taken || tcgetattr(fd, &loan->before) != 0)
		return;
	*ours = loan->before;
	cfmakeraw(ours);
	if (mode == TERMINAL_RAW_INPUT)
		ours->c_oflag = loan->before.c_oflag;
	if (mode == TERMINAL_KEYS) {
		ours->c_oflag |= OPOST | ONLCR;
		ours->c_lflag |= ISIG;
		ours->c_cc[VSUSP] = _POSIX_VDISABLE;
	}
	set_modes(fd, ours);
	loan->taken = true;
}

void terminal_give_back(struct terminal_loan *loan, int fd) {
	struct termios now;

	if (loan->taken && tcgetattr(fd, &now) == 0 && now.c_lflag == loan->ours.c_lflag &&
	    now.c_iflag == loan->ours.c_iflag)
		set_modes(fd, &loan->before);
	loan->taken = false;
}

void terminal_set_size(int fd, int width, int height) {
	ioctl(fd, TIOCSWINSZ,
	      &(struct winsize){(unsigned short)height, (unsigned short)width, 0, 0});
}

void terminal_copy_size(int from, int to) {
	struct winsize size;

	if (ioctl(from, TIOCGWINSZ, &size) == 0)
		ioctl(to, TIOCSWINSZ, &size);
}

void terminal_copy_narrower(int from, int to) {
	struct winsize size;
	struct winsize had;

	if (ioctl(from, TIOCGWINSZ, &size) != 0 || ioctl(to, TIOCGWINSZ, &had) != 0 ||
	    size.ws_col <= 2)
		return;
	if (--size.ws_col == had.ws_col)
		size.ws_col--;
	ioctl(to, TIOCSWINSZ, &size);
}

void terminal_copy_modes(int from, int to) {
	struct termios modes;

	if (tcgetattr(from, &modes) != 0)
		return;
	modes.c_lflag &= ~(tcflag_t)TOSTOP; /* the first terminal sees to that */
	set_modes(to, &modes);
}

bool terminal_same(int a, int b) {
	unsigned first;
	unsigned second;

	return ioctl(a, TIOCGDEV, &first) == 0 && ioctl(b, TIOCGDEV, &second) == 0 &&
	       first == second;
}

bool terminal_translates_line_ends(int fd) {
	struct termios modes;

	return tcgetattr(fd, &modes) == 0 && (modes.c_oflag & OPOST) && (modes.c_oflag & ONLCR);
}

ssize_t terminal_write_verbatim(int fd, const void *bytes, size_t size) {
	struct termios modes;

	if (tcgetattr(fd, &modes) != 0 || !(modes.c_oflag & OPOST))
		return write(fd, bytes, size);
	modes.c_oflag &= ~(tcflag_t)OPOST;
	set_modes(fd, &modes);

	ssize_t written = write(fd, bytes, size);
	int code = errno;
	modes.c_oflag |= OPOST;
	set_modes(fd, &modes);
	errno = code;
	return written;
}
