/* watchdog.c: ending a call of init's that sleeps on a descriptor which the command shares. */
#include "platform/linux/watchdog.h"

#include <signal.h>
#include <sys/time.h>

#include "platform/base/alloc.h"

static bool armed;

static void interrupt(UNUSED int signal) {
}

void watchdog_install(void) {
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt}, NULL);
}

/* The timer repeats, since a single signal could come just before the call. */
static void set_armed(bool wanted) {
	struct timeval period = {.tv_usec = wanted ? 1000 : 0};
	sigset_t alarm;

	if (armed == wanted)
		return;
	armed = wanted;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
	sigprocmask(wanted ? SIG_UNBLOCK : SIG_BLOCK, &alarm, NULL);
}

void watchdog_arm(void) {
	set_armed(true);
}

void watchdog_disarm(void) {
	set_armed(false);
}
