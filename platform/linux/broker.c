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
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/caller.h"
#include "platform/linux/listeners.h"
#include "platform/linux/socketpair.h"
#include "platform/linux/watchdog.h"
#include "platform/net/address.h"

enum { MAX_WAITING = 4096, RETRY_MS = 2, SIGNAL_CHECK_MS = 100 };
enum { ANSWER_PATIENCE_MS = 3000 }; /* Cordon may be stopped, or stuck on its output */
enum { NETNS_COOKIE = 71 };	    /* SO_NETNS_COOKIE, Linux 5.14 */

enum { CALLS, LISTENERS }; /* what is polled */

union address {
	struct sockaddr any;
	struct sockaddr_in four;
	struct sockaddr_in6 six;
	struct sockaddr_un local;
	struct sockaddr_storage storage;
};

/* One call that has not returned yet. */
struct attempt {
	struct attempt *next;
	uint64_t id;
	pid_t proc_id;
	int socket, socket_file;
	ino_t inode;
	union address address;
	socklen_t size;
	bool blocking, redirected;
	enum {
		CONNECTING,
		ASKING,	    /* Cordon, where a loopback port leads */
		WITH_PROXY, /* connected and introduced; only the outcome is missing */
		ANNOUNCING, /* a listen(): once it returns, the port must be published */
	} state;
	uint32_t ticket;
	uint64_t answer_due; /* while ASKING or ANNOUNCING */
	struct brokered_header header;
};

struct broker {
	const struct plan *plan;
	struct filter_listener listener;
	struct outbox *outbox;
	uint64_t host_network, own_network;
	struct listeners listeners;
	struct attempt *waiting;
	size_t waiting_count;
	uint32_t last_ticket;
	uint64_t next_retry, next_signal_check;
};

static uint64_t network_of(int socket) {
	uint64_t cookie = 0;

	getsockopt(socket, SOL_SOCKET, NETNS_COOKIE, &cookie, &(socklen_t){sizeof(cookie)});
	return cookie;
}

static int socket_option(int socket, int level, int name) {
	int value = -1;

	getsockopt(socket, level, name, &value, &(socklen_t){sizeof(value)});
	return value;
}

struct broker *broker_create(const struct plan *plan, struct filter_listener listener,
			     struct outbox *outbox) {
	enum { WAKE_ON_THIS_CPU = 1 }; /* SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP, Linux 6.6 */
	struct broker *broker = xcalloc(1, sizeof(*broker));
	auto_close int sample = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	*broker = (struct broker){.plan = plan,
				  .listener = listener,
				  .outbox = outbox,
				  .listeners = {outbox, -1, -1},
				  .host_network = network_of(outbox->channel),
				  .own_network = network_of(sample)};
	ioctl(listener.fd, SECCOMP_IOW(4, __u64), WAKE_ON_THIS_CPU);
	watchdog_install();
	return broker;
}

void broker_poll_on(const struct broker *broker, struct pollfd fds[BROKER_FDS]) {
	/* A trace must be whole. So while Cordon lags behind, it is the command that waits. */
	bool lagging = broker->plan->switches.trace_writes && outbox_is_full(broker->outbox);

	fds[CALLS] = (struct pollfd){.fd = lagging ? -1 : broker->listener.fd, .events = POLLIN};
	fds[LISTENERS] = (struct pollfd){.fd = broker->listeners.poller, .events = POLLIN};
}

int broker_timeout(const struct broker *broker, int timeout_ms) {
	for (const struct attempt *attempt = broker->waiting; attempt != NULL;
	     attempt = attempt->next) {
		int patience = attempt->state == CONNECTING ? RETRY_MS : SIGNAL_CHECK_MS;

		timeout_ms = timeout_ms < 0 || patience < timeout_ms ? patience : timeout_ms;
	}
	return timeout_ms;
}

static bool is_proxy_port(uint16_t port) {
	return port == PORT_HTTP_PROXY || port == PORT_SOCKS_PROXY;
}

static bool is_own_tcp(const struct broker *broker, int socket) {
	int family = socket_option(socket, SOL_SOCKET, SO_DOMAIN);

	return (family == AF_INET || family == AF_INET6) &&
	       network_of(socket) == broker->own_network &&
	       socket_option(socket, SOL_SOCKET, SO_TYPE) == SOCK_STREAM;
}

static bool is_unconnected(int socket) {
	uint8_t state = TCP_CLOSE; /* the first field of struct tcp_info */

	getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof(state)});
	return state == TCP_CLOSE;
}

static void redirect_to_proxy(struct attempt *attempt) {
	union address *address = &attempt->address;

	attempt->redirected = true;
	/* For the proxy's own ports there is no outcome to wait for. */
	if (attempt->blocking && !is_proxy_port(attempt->header.port))
		attempt->header.ticket = attempt->ticket;
	address->four.sin_port = htons(PORT_BROKERED);
	if (address->any.sa_family == AF_INET)
		address->four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else if (socket_option(attempt->socket, IPPROTO_IPV6, IPV6_V6ONLY) == 1)
		address->six.sin6_addr = in6addr_loopback;
	else
		address->six.sin6_addr = address_mapped(htonl(INADDR_LOOPBACK));
}

static void tell_cordon(struct broker *broker, const struct caller *caller, struct attempt *attempt,
			enum port_news news) {
	struct sandbox_event event = {.kind = SANDBOX_PORT,
				      .number = (int)news,
				      .port = attempt->header.port,
				      .ticket = attempt->ticket};

	attempt->state = news == PORT_WANTED ? ASKING : ANNOUNCING;
	attempt->answer_due = now_ms() + ANSWER_PATIENCE_MS;
	caller_name(caller, event.process);
	text_copy(attempt->header.process, sizeof(attempt->header.process), event.process);
	outbox_post(broker->outbox, &event);
}

static void route_tcp(struct broker *broker, const struct caller *caller, struct attempt *attempt) {
	struct brokered_header *header = &attempt->header;

	address_from_socket(&header->address, &attempt->address.any);
	header->port = ntohs(attempt->address.four.sin_port);
	/* The proxy's ports would be reached anyway, but this way it learns who is asking. */
	if (!address_is_local(&header->address) || is_proxy_port(header->port)) {
		caller_name(caller, header->process);
		redirect_to_proxy(attempt);
	} else if (header->port != 0 && header->port != PORT_BROKERED &&
		   !listeners_visit(&broker->listeners, header->port) &&
		   is_unconnected(attempt->socket) && !outbox_is_full(broker->outbox)) {
		tell_cordon(broker, caller, attempt, PORT_WANTED);
	}
}

static int route_unix(struct broker *broker, const struct caller *caller, struct attempt *attempt) {
	struct sockaddr_un *address = &attempt->address.local;

	if (attempt->size > sizeof(*address))
		return EINVAL;
	if (address->sun_path[0] == '\0')
		return 0; /* an abstract name, and those belong to the sandbox's own network */
	attempt->socket_file =
		unix_socket_open(caller, address->sun_path, broker->plan, broker->outbox);
	if (attempt->socket_file < 0)
		return errno;
	path_of_fd(address->sun_path, attempt->socket_file);
	attempt->size = sizeof(*address);
	return 0;
}

/* Reads the call and settles where it goes. Returns 0 or an errno value. */
static int route(struct broker *broker, const struct caller *caller, struct attempt *attempt) {
	const __u64 *arguments = caller->call.data.args;
	struct stat info;

	attempt->socket = caller_take_fd(caller, (int)arguments[0]);
	attempt->size = (socklen_t)arguments[2];
	if (attempt->socket < 0 || fstat(attempt->socket, &info) != 0)
		return errno;
	if (!S_ISSOCK(info.st_mode))
		return ENOTSOCK;
	if (attempt->size > sizeof(attempt->address))
		return EINVAL;
	if (!caller_read(caller, arguments[1], &attempt->address, attempt->size) ||
	    !caller_waits(caller->listener, attempt->id))
		return EFAULT;
	attempt->inode = info.st_ino;
	attempt->blocking = !(fcntl(attempt->socket, F_GETFL) & O_NONBLOCK);

	int family = attempt->address.any.sa_family;
	if (network_of(attempt->socket) == broker->host_network)
		return EPERM; /* an inherited socket would connect from outside */
	if (family == AF_UNIX)
		return route_unix(broker, caller, attempt);
	if ((family == AF_INET || family == AF_INET6) && is_own_tcp(broker, attempt->socket))
		route_tcp(broker, caller, attempt);
	return 0;
}

/*
 * The flag is the caller's too, so it is set for no longer than the call. Another of its threads
 * can clear it meanwhile, and then the watchdog ends the call.
 */
static int connect_at_once(const struct attempt *attempt) {
	watchdog_arm();
	if (attempt->blocking)
		fd_set_blocking(attempt->socket, false);
	int code = connect(attempt->socket, &attempt->address.any, attempt->size) == 0 ? 0 : errno;
	if (attempt->blocking)
		fd_set_blocking(attempt->socket, true);
	return code;
}

enum { STILL_WAITING = -1 };

/* Returns the call's result, or STILL_WAITING. */
static int advance(const struct broker *broker, struct attempt *attempt) {
	int code = connect_at_once(attempt);

	if (!attempt->blocking && !attempt->redirected)
		return code == EISCONN && broker->listener.interruptible ? 0 : code;
	if (code == EINPROGRESS)
		code = connect_at_once(attempt); /* on loopback it is usually done by now */
	if (code == EALREADY || (code == EAGAIN && attempt->address.any.sa_family == AF_UNIX))
		return STILL_WAITING;
	if (code == EISCONN && broker->listener.interruptible)
		return 0; /* a signal has restarted a call that we had already made */
	if (code != 0 || !attempt->redirected)
		return code;
	if (send(attempt->socket, &attempt->header, sizeof(attempt->header),
		 MSG_DONTWAIT | MSG_NOSIGNAL) != sizeof(attempt->header))
		return ECONNABORTED;
	attempt->state = WITH_PROXY;
	return attempt->header.ticket != 0 ? STILL_WAITING : 0;
}

/* For an attempt that is ASKING or ANNOUNCING. Returns as advance() does. */
static int take_answer(const struct broker *broker, struct attempt *attempt,
		       const struct in6_addr *host) {
	if (attempt->state == ANNOUNCING)
		return 0;
	attempt->state = CONNECTING;
	if (host != NULL) {
		attempt->header.address = *host;
		redirect_to_proxy(attempt);
	}
	return advance(broker, attempt);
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
	caller_answer(broker->listener.fd, attempt->id, code);
	free(attempt);
}

/* Hands a restarted call the attempt that it began before the signal. */
static bool rejoin(struct broker *broker) {
	struct attempt *fresh = broker->waiting;

	for (struct attempt *old = fresh->next; old != NULL; old = old->next) {
		if (old->inode == fresh->inode) {
			uint64_t abandoned = old->id;

			old->id = fresh->id;
			fresh->id = abandoned;
			return true;
		}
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
	int code = broker->waiting_count > MAX_WAITING ? ENOBUFS : route(broker, caller, attempt);

	if (code == 0 && rejoin(broker))
		code = EALREADY;
	else if (code == 0)
		code = attempt->state == ASKING ? STILL_WAITING : advance(broker, attempt);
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
	bool ours = is_own_tcp(broker, socket) && listen(socket, (int)arguments[1]) == 0;
	uint16_t port = ours ? listeners_add(&broker->listeners, socket) : 0;

	watchdog_arm();
	fd_close(&socket);
	if (port != 0) {
		struct attempt *attempt = begin(broker, caller);

		attempt->header.port = port;
		tell_cordon(broker, caller, attempt, PORT_OPENED);
	} else if (ours) {
		caller_answer(caller->listener, caller->call.id, 0);
	} else {
		caller_continue(caller);
	}
}

static void revisit(struct broker *broker) {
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
			code = advance(broker, attempt);
		else if (awaits_answer(attempt) && now >= attempt->answer_due)
			code = take_answer(broker, attempt, NULL);
		if (code == STILL_WAITING && check_signals && !awaits_answer(attempt)) {
			bool waits = caller_waits(broker->listener.fd, attempt->id);

			/* Like the kernel's own connect, ours goes on after an interruption. */
			if (waits && caller_is_interrupted(attempt->proc_id))
				caller_answer(broker->listener.fd, attempt->id, EINTR);
			else if (!waits && attempt->state != WITH_PROXY)
				code = EINTR;
		}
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
		listeners_refresh(&broker->listeners);

	if ((events & POLLIN) && caller_receive(&caller, broker->listener.fd)) {
		if (is_listen(&caller.call.data))
			serve_listen(broker, &caller);
		else if (!socketpair_serve(&caller) &&
			 !trace_file_call(&caller, broker->plan, broker->outbox))
			serve_connect(broker, &caller);
		caller_close(&caller);
	} else if (events & POLLHUP) {
		fd_close(&broker->listener.fd); /* no process is left to call */
	}
	if (broker->waiting != NULL)
		revisit(broker);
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
		int code = take_answer(broker, *link, host);
		if (code != STILL_WAITING)
			conclude(broker, link, code);
		return;
	}
}
