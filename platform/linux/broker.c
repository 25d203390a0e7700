/*
 * broker.c: making a command's connections for it.
 *
 * The filter traps connect(). We take the caller's socket, read the address once, and connect it
 * ourselves: to the proxy if the address lies outside, to a Unix socket if that is allowed. We
 * never let the call continue, since the caller could swap the address after we have looked.
 *
 * It traps listen() too. A loopback port that the command listens on is its own; for any other,
 * Cordon says where it leads.
 */
#include "platform/linux/broker.h"

#include <errno.h>
#include <linux/audit.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/linux/attempt.h"
#include "platform/linux/caller.h"
#include "platform/linux/listeners.h"
#include "platform/linux/socketpair.h"
#include "platform/linux/trace.h"
#include "platform/linux/watchdog.h"
#include "platform/socket.h"

enum { MAX_WAITING = 4096, MAX_OUTCOMES = 256, RETRY_MS = 2, SIGNAL_CHECK_MS = 100 };

enum { RESTART_CALL = 512 }; /* ERESTARTSYS: as the signal says, a restart or EINTR */

enum { CALLS, LISTENERS }; /* what is polled */

struct broker {
	struct filter_listener listener;
	struct router router;
	struct attempt *waiting;
	size_t waiting_count;
	/* Of connections that went on after their call had returned: the next connect() is told. */
	struct outcome {
		ino_t inode;
		int code;
	} outcomes[MAX_OUTCOMES];
	size_t outcome_count;
	uint32_t last_ticket;
	uint64_t next_retry, next_signal_check;
};

struct broker *broker_create(const struct plan *plan, struct filter_listener listener,
			     struct outbox *outbox) {
	enum { WAKE_ON_THIS_CPU = 1 }; /* SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP, Linux 6.6 */
	struct broker *broker = xcalloc(1, sizeof(*broker));

	broker->listener = listener;
	broker->router = router_create(plan, outbox, listener.interruptible);
	ioctl(listener.fd, SECCOMP_IOW(4, __u64), WAKE_ON_THIS_CPU);
	watchdog_install();
	return broker;
}

void broker_poll_on(const struct broker *broker, struct pollfd fds[BROKER_FDS]) {
	/* A trace must be whole. So while Cordon lags behind, it is the command that waits. */
	bool lagging =
		broker->router.plan->switches.trace_writes && outbox_is_full(broker->router.outbox);

	fds[CALLS] = (struct pollfd){.fd = lagging ? -1 : broker->listener.fd, .events = POLLIN};
	fds[LISTENERS] = (struct pollfd){.fd = broker->router.listeners.poller, .events = POLLIN};
}

int broker_timeout(const struct broker *broker, int timeout_ms) {
	for (const struct attempt *attempt = broker->waiting; attempt != NULL;
	     attempt = attempt->next) {
		int patience = attempt->state == CONNECTING ? RETRY_MS : SIGNAL_CHECK_MS;

		if (attempt->deadline != 0 && attempt->deadline < now_ms() + SIGNAL_CHECK_MS)
			patience = RETRY_MS;
		timeout_ms = timeout_ms < 0 || patience < timeout_ms ? patience : timeout_ms;
	}
	return timeout_ms;
}

static bool awaits_answer(const struct attempt *attempt) {
	return attempt->state == ASKING || attempt->state == ANNOUNCING;
}

static void conclude(struct broker *broker, struct attempt **link, int code) {
	struct attempt *attempt = *link;

	*link = attempt->next;
	broker->waiting_count--;
	watchdog_arm();		    /* if ours is the last close(), SO_LINGER makes it wait */
	fd_close(&attempt->socket); /* first, or the caller's close() would not be the last */
	fd_close(&attempt->socket_file);
	if (!caller_answer(broker->listener.fd, attempt->id, code) && attempt->state == WITH_PROXY)
		broker->outcomes[broker->outcome_count++ % MAX_OUTCOMES] =
			(struct outcome){attempt->inode, code};
	free(attempt);
}

/* Hands a repeated call the attempt that it began before a signal or a timeout. */
static bool rejoin(struct broker *broker) {
	struct attempt *fresh = broker->waiting;

	for (struct attempt *old = fresh->next; old != NULL; old = old->next) {
		if (old->inode != fresh->inode)
			continue;
		if (fresh->blocking || !old->blocking) {
			uint64_t abandoned = old->id;

			old->id = fresh->id;
			old->proc_id = fresh->proc_id;
			old->deadline = fresh->deadline;
			old->late_code = fresh->late_code;
			fresh->id = abandoned;
		}
		return true;
	}
	return false;
}

/* Whether the socket's last attempt ended unseen. A failure counts until SO_ERROR is read. */
static bool take_outcome(struct broker *broker, const struct attempt *attempt, int *code) {
	for (size_t i = 0; i < broker->outcome_count && i < MAX_OUTCOMES; i++) {
		struct outcome *outcome = &broker->outcomes[i];

		if (outcome->inode != attempt->inode)
			continue;
		outcome->inode = 0;
		*code = outcome->code;
		return attempt->address.any.sa_family != AF_UNSPEC &&
		       (*code == 0 || socket_option(attempt->socket, SOL_SOCKET, SO_ERROR) != 0);
	}
	return false;
}

/* Puts it first among those that wait. */
static struct attempt *begin(struct broker *broker, const struct caller *caller) {
	struct attempt *attempt = xcalloc(1, sizeof(*attempt));

	broker->last_ticket = broker->last_ticket % INT32_MAX + 1;
	*attempt = (struct attempt){.next = broker->waiting,
				    .id = caller->call.id,
				    .proc_id = caller->proc_id,
				    .socket = -1,
				    .socket_file = -1,
				    .ticket = broker->last_ticket};
	broker->waiting_count++;
	return broker->waiting = attempt;
}

static void serve_connect(struct broker *broker, const struct caller *caller) {
	struct attempt *attempt = begin(broker, caller);
	int code = broker->waiting_count > MAX_WAITING
			   ? ENOBUFS
			   : attempt_route(&broker->router, caller, attempt);

	if (code == 0 && rejoin(broker))
		code = EALREADY;
	else if (code == 0 && !take_outcome(broker, attempt, &code))
		code = attempt->state == ASKING ? STILL_WAITING
						: attempt_advance(&broker->router, attempt);
	if (code != STILL_WAITING)
		conclude(broker, &broker->waiting, code);
}

static bool is_listen(const struct seccomp_data *call) {
	enum { LISTEN_ON_I386 = 363, LISTEN_ON_ARM = 284 };

	return call->nr == (call->arch == AUDIT_ARCH_I386  ? LISTEN_ON_I386
			    : call->arch == AUDIT_ARCH_ARM ? LISTEN_ON_ARM
							   : SYS_listen);
}

/* Nothing is forbidden here, so other kinds of socket can be left to the kernel. */
static void serve_listen(struct broker *broker, const struct caller *caller) {
	const __u64 *arguments = caller->call.data.args;
	int socket = caller_take_fd(caller, (int)arguments[0]);
	bool ours = router_owns(&broker->router, socket) && listen(socket, (int)arguments[1]) == 0;
	uint16_t port = ours ? listeners_add(&broker->router.listeners, socket) : 0;

	watchdog_arm();
	fd_close(&socket);
	if (port != 0) {
		struct attempt *attempt = begin(broker, caller);

		attempt->header.port = port;
		attempt_tell_cordon(&broker->router, caller, attempt, PORT_OPENED);
	} else if (ours) {
		caller_answer(caller->listener, caller->call.id, 0);
	} else {
		caller_continue(caller);
	}
}

/*
 * Ends the call when the kernel would. A connection to the proxy goes on all the same, as the
 * kernel's does, and so its attempt stays. Returns as attempt_advance() does.
 */
static int interrupt(const struct broker *broker, struct attempt *attempt, bool check_signals) {
	bool timed = attempt->deadline != 0;
	int code;

	if (timed && now_ms() >= attempt->deadline)
		code = attempt->late_code;
	else if (check_signals && !caller_waits(broker->listener.fd, attempt->id))
		code = EINTR;
	else if (check_signals && caller_is_interrupted(attempt->proc_id))
		code = timed ? EINTR : RESTART_CALL;
	else
		return STILL_WAITING;
	if (!attempt->redirected)
		return code;
	attempt->deadline = 0;
	caller_answer(broker->listener.fd, attempt->id, code);
	return STILL_WAITING;
}

static void advance_waiting(struct broker *broker) {
	uint64_t now = now_ms();
	bool check_signals = now >= broker->next_signal_check;

	if (now < broker->next_retry)
		return;
	broker->next_retry = now + RETRY_MS;
	if (check_signals)
		broker->next_signal_check = now + SIGNAL_CHECK_MS;
	for (struct attempt **link = &broker->waiting; *link != NULL;) {
		struct attempt *attempt = *link;
		int code = STILL_WAITING;

		if (attempt->state == CONNECTING)
			code = attempt_advance(&broker->router, attempt);
		else if (awaits_answer(attempt) && now >= attempt->answer_due)
			code = attempt_take_answer(&broker->router, attempt, NULL);
		if (code == STILL_WAITING && !awaits_answer(attempt))
			code = interrupt(broker, attempt, check_signals);
		if (code != STILL_WAITING)
			conclude(broker, link, code);
		else
			link = &attempt->next;
	}
}

void broker_serve(struct broker *broker, const struct pollfd fds[BROKER_FDS]) {
	int events = fds[CALLS].revents;
	struct caller caller;

	if (fds[LISTENERS].revents != 0)
		listeners_refresh(&broker->router.listeners);

	if ((events & POLLIN) && caller_receive(&caller, broker->listener.fd)) {
		if (is_listen(&caller.call.data))
			serve_listen(broker, &caller);
		else if (!socketpair_serve(&caller) &&
			 !trace_file_call(&caller, broker->router.plan, broker->router.outbox))
			serve_connect(broker, &caller);
		caller_close(&caller);
	} else if (events & POLLHUP) {
		fd_close(&broker->listener.fd); /* no process is left to call */
	}
	if (broker->waiting != NULL)
		advance_waiting(broker);
	watchdog_disarm();
}

void broker_finish(struct broker *broker, uint32_t ticket, int code) {
	for (struct attempt **link = &broker->waiting; *link != NULL;) {
		if ((*link)->state != WITH_PROXY ||
		    (ticket != EVERY_TICKET && (*link)->header.ticket != ticket)) {
			link = &(*link)->next;
			continue;
		}
		if (code != 0) /* leave the socket unconnected, as a real failure does */
			(void)!connect((*link)->socket, &(struct sockaddr){.sa_family = AF_UNSPEC},
				       sizeof(struct sockaddr));
		conclude(broker, link, code);
	}
}

void broker_answer_port(struct broker *broker, uint32_t ticket, const struct in6_addr *host) {
	for (struct attempt **link = &broker->waiting; *link != NULL; link = &(*link)->next) {
		if ((*link)->ticket != ticket || !awaits_answer(*link))
			continue;
		int code = attempt_take_answer(&broker->router, *link, host);
		if (code != STILL_WAITING)
			conclude(broker, link, code);
		return;
	}
}
