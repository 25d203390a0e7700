/* watchdog.c: ending a call of init's that sleeps on a descriptor which the command shares. */
#include "platform/linux/watchdog.h"

#include <signal.h>
#include <sys/time.h>

#include "platform/base/alloc.h"

static bool started, armed;

static void interrupt(UNUSED int signal) {
}

void watchdog_install(void) {
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
}

static void set_armed(bool wanted) {
	sigset_t alarm;

	if (armed == wanted)
		return;
	armed = wanted;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigprocmask(wanted ? SIG_UNBLOCK : SIG_BLOCK, &alarm, NULL);
}

/*
 * The timer repeats, since a single signal could come just before the call. It is never stopped,
 * which is slow: the kernel begins the next period only once the signal has been taken.
 */
void watchdog_arm(void) {
	static const struct timeval period = {.tv_usec = 1000};

	if (!started)
		setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
	started = true;
	set_armed(true);
}

void watchdog_disarm(void) {
	set_armed(false);
}
