/* signals.c: signals, read from a descriptor. */
#include "platform/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static int open_signals(const int *signals, bool ignored_too) {
	sigset_t set;

	sigemptyset(&set);
	for (; *signals != 0; signals++) {
		struct sigaction action;

		if (*signals == SIGCHLD) /* ignoring it would discard the children's statuses */
			signal(SIGCHLD, SIG_DFL);
		if (ignored_too ||
		    (sigaction(*signals, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
			sigaddset(&set, *signals);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

int signals_open(const int *signals) {
	return open_signals(signals, false);
}

int signals_open_all(const int *signals) {
	return open_signals(signals, true);
}

int signals_next(int fd, bool *from_terminal) {
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	if (from_terminal != NULL)
		*from_terminal = info.ssi_code == SI_KERNEL;
	return (int)info.ssi_signo;
}
