/* attempt.c: one call that the broker makes for a command: where it goes, and making it. */
#include "platform/linux/attempt.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/time.h>

#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/linux/unixsock.h"
#include "platform/linux/watchdog.h"
#include "platform/net/address.h"
#include "platform/socket.h"

enum { ANSWER_PATIENCE_MS = 3000 }; /* Cordon may be stopped, or stuck on its output */
enum { NETNS_COOKIE = 71 };	    /* SO_NETNS_COOKIE, Linux 5.14 */

static uint64_t network_of(int socket) {
	uint64_t cookie = 0;

	getsockopt(socket, SOL_SOCKET, NETNS_COOKIE, &cookie, &(socklen_t){sizeof(cookie)});
	return cookie;
}

struct router router_create(const struct plan *plan, struct outbox *outbox, bool interruptible) {
	auto_close int sample = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return (struct router){.plan = plan,
			       .outbox = outbox,
			       .listeners = {outbox, -1, -1},
			       .host_network = network_of(outbox->channel),
			       .own_network = network_of(sample),
			       .interruptible = interruptible};
}

static bool is_proxy_port(uint16_t port) {
	return port == PORT_HTTP_PROXY || port == PORT_SOCKS_PROXY;
}

bool router_owns(const struct router *router, int socket) {
	int family = socket_option(socket, SOL_SOCKET, SO_DOMAIN);

	return (family == AF_INET || family == AF_INET6) &&
	       network_of(socket) == router->own_network &&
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

void attempt_tell_cordon(struct router *router, const struct caller *caller,
			 struct attempt *attempt, enum port_news news) {
	struct sandbox_event event = {.kind = SANDBOX_PORT,
				      .number = (int)news,
				      .port = attempt->header.port,
				      .ticket = attempt->ticket};

	attempt->state = news == PORT_WANTED ? ASKING : ANNOUNCING;
	attempt->answer_due = now_ms() + ANSWER_PATIENCE_MS;
	caller_name(caller, event.process);
	text_copy(attempt->header.process, sizeof(attempt->header.process), event.process);
	outbox_post(router->outbox, &event);
}

static void route_tcp(struct router *router, const struct caller *caller, struct attempt *attempt) {
	struct brokered_header *header = &attempt->header;

	address_from_socket(&header->address, &attempt->address.any);
	header->port = ntohs(attempt->address.four.sin_port);
	/* The proxy's ports would be reached anyway, but this way it learns who is asking. */
	if (!address_is_local(&header->address) || is_proxy_port(header->port)) {
		caller_name(caller, header->process);
		redirect_to_proxy(attempt);
	} else if (header->port != 0 && header->port != PORT_BROKERED &&
		   !listeners_visit(&router->listeners, header->port) &&
		   is_unconnected(attempt->socket) && !outbox_is_full(router->outbox)) {
		attempt_tell_cordon(router, caller, attempt, PORT_WANTED);
	}
}

static int route_unix(struct router *router, const struct caller *caller, struct attempt *attempt) {
	struct sockaddr_un *address = &attempt->address.local;

	if (attempt->size > sizeof(*address))
		return EINVAL;
	if (address->sun_path[0] == '\0')
		return 0; /* an abstract name, and those belong to the sandbox's own network */
	attempt->socket_file =
		unix_socket_open(caller, address->sun_path, router->plan, router->outbox);
	if (attempt->socket_file < 0)
		return errno;
	path_of_fd(address->sun_path, attempt->socket_file);
	attempt->size = sizeof(*address);
	return 0;
}

static void read_timeout(struct attempt *attempt) {
	struct timeval timeout = {0};

	getsockopt(attempt->socket, SOL_SOCKET, SO_SNDTIMEO, &timeout,
		   &(socklen_t){sizeof(timeout)});
	if (!timerisset(&timeout))
		return;
	attempt->deadline =
		now_ms() + (uint64_t)timeout.tv_sec * 1000 + (uint64_t)timeout.tv_usec / 1000 + 1;
	if (attempt->address.any.sa_family == AF_UNIX)
		attempt->late_code = EAGAIN;
	else
		attempt->late_code = is_unconnected(attempt->socket) ? EINPROGRESS : EALREADY;
}

int attempt_route(struct router *router, const struct caller *caller, struct attempt *attempt) {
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
	if (attempt->blocking)
		read_timeout(attempt);

	int family = attempt->address.any.sa_family;
	if (network_of(attempt->socket) == router->host_network)
		return EPERM; /* an inherited socket would connect from outside */
	if (family == AF_UNIX)
		return route_unix(router, caller, attempt);
	if ((family == AF_INET || family == AF_INET6) && router_owns(router, attempt->socket))
		route_tcp(router, caller, attempt);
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

int attempt_advance(const struct router *router, struct attempt *attempt) {
	int code = connect_at_once(attempt);

	if (!attempt->blocking && !attempt->redirected)
		return code == EISCONN && router->interruptible ? 0 : code;
	if (code == EINPROGRESS)
		code = connect_at_once(attempt); /* on loopback it is usually done by now */
	if (code == EALREADY || (code == EAGAIN && attempt->address.any.sa_family == AF_UNIX))
		return STILL_WAITING;
	if (code == EISCONN && router->interruptible)
		return 0; /* a signal has restarted a call that we had already made */
	if (code != 0 || !attempt->redirected)
		return code;
	if (send(attempt->socket, &attempt->header, sizeof(attempt->header),
		 MSG_DONTWAIT | MSG_NOSIGNAL) != sizeof(attempt->header))
		return ECONNABORTED;
	attempt->state = WITH_PROXY;
	return attempt->header.ticket != 0 ? STILL_WAITING : 0;
}

int attempt_take_answer(const struct router *router, struct attempt *attempt,
			const struct in6_addr *host) {
	if (attempt->state == ANNOUNCING)
		return 0;
	attempt->state = CONNECTING;
	if (host != NULL) {
		attempt->header.address = *host;
		redirect_to_proxy(attempt);
	}
	return attempt_advance(router, attempt);
}
