/* listener.c: the listeners, and which phase each new connection starts in. */
#include "proxy/listener.h"

#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/net/address.h"
#include "platform/socket.h"
#include "proxy/connection.h"
#include "proxy/dns.h"
#include "proxy/http/forward.h"
#include "proxy/opening.h"
#include "proxy/server.h"
#include "proxy/socks.h"

enum { MAX_DNS_MESSAGE = 1232 };

struct listener {
	struct listener *next;
	struct proxy *proxy;
	uv_poll_t poll;
	int fd;
	enum listener_kind kind;
	struct host host;
	uint16_t port;
};

/* A client that did not speak to a proxy learns the outcome from connect(), or by a reset. */
static void answer_silently(struct connection *connection, enum outcome outcome,
			    UNUSED const char *reason, int code) {
	connection_resume_client(connection, code);
	if (outcome == OUTCOME_ALLOWED)
		opening_begin(connection);
	else
		connection_close(connection, true);
}

static bool open_route(struct connection *connection, enum route route,
		       const struct listener *listener) {
	connection->route = route;
	connection->to.host = listener->host;
	connection->to.port = listener->port;
	return server_open(connection, answer_silently);
}

static bool read_brokered_header(struct connection *connection);

static bool begin(struct connection *connection, const struct listener *listener) {
	const struct proxy_setup *setup = connection->proxy->setup;

	switch (listener->kind) {
	case LISTENER_HTTP:
		return setup->custom_http ? open_route(connection, ROUTE_CUSTOM_HTTP, listener)
					  : connection_enter(connection, http_read_request,
							     GREETING_TIMEOUT_MS);
	case LISTENER_SOCKS:
		return setup->custom_socks
			       ? open_route(connection, ROUTE_CUSTOM_SOCKS, listener)
			       : connection_enter(connection, socks_begin, GREETING_TIMEOUT_MS);
	case LISTENER_BROKERED:
		return connection_enter(connection, read_brokered_header, GREETING_TIMEOUT_MS);
	default:
		return open_route(connection, ROUTE_TUNNEL, listener);
	}
}

static const struct listener *listener_on(const struct proxy *proxy, uint16_t port) {
	for (const struct listener *each = proxy->listeners; each != NULL; each = each->next)
		if (each->port == port)
			return each;
	return NULL;
}

static bool read_brokered_header(struct connection *connection) {
	const struct proxy_setup *setup = connection->proxy->setup;
	struct destination *to = &connection->to;
	struct buffer *in = &connection->client->in;
	struct brokered_header header;

	if (in->length < sizeof(header))
		return connection_read_more(connection, sizeof(header));
	memcpy(&header, in->data, sizeof(header));
	buffer_consume(in, sizeof(header));
	text_copy(to->process, sizeof(to->process), header.process);
	connection->ticket = header.ticket;

	bool local = address_is_local(&header.address);
	const struct listener *listener =
		local ? listener_on(connection->proxy, header.port) : NULL;
	if (listener != NULL && listener->kind != LISTENER_BROKERED && header.port != 0)
		return begin(connection, listener);

	if (listener != NULL || header.port == 0 ||
	    (!local && (setup->custom_http || setup->custom_socks))) {
		answer_silently(connection, OUTCOME_FAILED, NULL, ENETUNREACH);
		return false;
	}
	if (IN6_IS_ADDR_UNSPECIFIED(&header.address)) {
		to->host = (struct host){"localhost"};
	} else if (!names_find(connection->proxy->names, &header.address, &to->host)) {
		answer_silently(connection, OUTCOME_FAILED, NULL, EHOSTUNREACH);
		return false;
	}
	to->port = header.port;
	return server_open(connection, answer_silently);
}

/* Takes fd. NULL if the client had to be turned away. */
static struct connection *admit(struct proxy *proxy, int fd) {
	struct connection *connection = connection_create(proxy, fd);

	if (connection == NULL || (proxy->connection_count <= MAX_CONNECTIONS && !fd_is_scarce(fd)))
		return connection;
	proxy->parent->tell(&(struct request){.kind = REQUEST_OVERLOAD, .flag = fd_is_scarce(fd)});
	connection_close(connection, true);
	return NULL;
}

static void accept_client(const struct listener *listener, int fd) {
	struct connection *connection = admit(listener->proxy, fd);

	if (connection == NULL)
		return;
	begin(connection, listener);
	connection_run(connection);
}

void listener_serve_published(struct proxy *proxy, uint16_t port, int fd) {
	struct connection *connection = admit(proxy, fd);

	if (connection == NULL)
		return;
	open_route(connection, ROUTE_PUBLISHED, &(struct listener){.port = port});
	connection_run(connection);
}

static void on_client(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
	const struct listener *listener = poll->data;
	struct proxy *proxy = listener->proxy;

	if (proxy->spare_fd < 0)
		proxy->spare_fd = fcntl(listener->fd, F_DUPFD_CLOEXEC, 0);
	int fd = socket_accept(listener->fd);
	if (fd >= 0) {
		accept_client(listener, fd);
	} else if (errno == EMFILE || errno == ENFILE) {
		/* Left waiting, the client would keep this callback spinning. */
		fd_close(&proxy->spare_fd);
		fd = socket_accept(listener->fd);
		fd_close(&fd);
		proxy->spare_fd = fcntl(listener->fd, F_DUPFD_CLOEXEC, 0);
	}
}

static bool name_is_reachable(void *context, const struct host *host, bool report) {
	const struct proxy *proxy = context;
	struct request request = {.kind = REQUEST_LOOKUP, .flag = report};
	auto_close int none = -1;

	text_copy(request.text, sizeof(request.text), host->name);
	return proxy->parent->call(&request, &none).outcome == OUTCOME_ALLOWED;
}

static void on_query(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
	const struct listener *listener = poll->data;
	struct proxy *proxy = listener->proxy;
	auto_buffer struct buffer reply = {0};
	unsigned char query[MAX_DNS_MESSAGE];
	struct sockaddr_storage peer;
	socklen_t peer_size = sizeof(peer);
	ssize_t size = recvfrom(listener->fd, query, sizeof(query), 0, (void *)&peer, &peer_size);

	if (size > 0 &&
	    dns_answer(&proxy->names, query, (size_t)size, name_is_reachable, proxy, &reply))
		sendto(listener->fd, reply.data, reply.length, 0, (void *)&peer, peer_size);
}

void listener_add(struct proxy *proxy, const struct reply *order, int fd) {
	struct listener *listener = xcalloc(1, sizeof(*listener));

	*listener = (struct listener){.next = proxy->listeners,
				      .proxy = proxy,
				      .fd = fd,
				      .kind = order->listener,
				      .port = order->port};
	host_parse(&listener->host, order->text, strlen(order->text));
	if (uv_poll_init(proxy->loop, &listener->poll, fd) != 0)
		abort(); /* the parent says that we have died */
	proxy->listeners = listener->poll.data = listener;
	uv_poll_start(&listener->poll, UV_READABLE,
		      listener->kind == LISTENER_DNS ? on_query : on_client);
}

bool listeners_have_clients(const struct proxy *proxy) {
	for (const struct listener *each = proxy->listeners; each != NULL; each = each->next)
		if (fd_wait_readable(each->fd, 0))
			return true;
	return false;
}

static void release(uv_handle_t *handle) {
	struct listener *listener = handle->data;

	close(listener->fd);
	free(listener);
}

void listeners_close(struct proxy *proxy) {
	for (struct listener *each = proxy->listeners; each != NULL; each = each->next)
		uv_close((uv_handle_t *)&each->poll, release);
	fd_close(&proxy->spare_fd);
	free(proxy->names);
}
