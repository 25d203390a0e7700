/* proxy.c: the listeners, and which stage each new connection starts in. */
#include "proxy/proxy.h"

#include <string.h>
#include <sys/resource.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/net/address.h"
#include "platform/socket.h"
#include "proxy/connection.h"
#include "proxy/dns.h"

enum { MAX_DNS_MESSAGE = 1232, RESERVED_FDS = 32 };

struct listener {
	struct listener *next;
	struct proxy *proxy;
	uv_poll_t poll;
	int fd;
	enum proxy_protocol protocol;
	struct host host;
	uint16_t port;
	void (*want_sockets)(void *); /* set for a published port */
};

struct proxy *proxy_create(uv_loop_t *loop, const struct proxy_config *config) {
	struct proxy *proxy = xcalloc(1, sizeof(*proxy));

	*proxy = (struct proxy){.loop = loop, .config = config, .spare_fd = -1};
	TAILQ_INIT(&proxy->connections);

	/* However full the proxy is, settings must still be read and addresses checked. */
	struct rlimit files = {INT_MAX, INT_MAX};
	getrlimit(RLIMIT_NOFILE, &files);
	int limit = files.rlim_cur < INT_MAX ? (int)files.rlim_cur : INT_MAX;
	proxy->fd_ceiling = limit - (limit > 4 * RESERVED_FDS ? RESERVED_FDS : limit / 4);
	return proxy;
}

static void report_overload(const struct proxy *proxy, const char *reason) {
	proxy->config->report(proxy->config->context, PROXY_OVERLOADED, NULL, reason, NULL);
}

/* The kernel hands out the lowest free number, so a high one means that few are left. */
bool proxy_has_room_for(const struct proxy *proxy, int fd) {
	if (fd >= proxy->fd_ceiling)
		report_overload(proxy, "descriptors ran out; raise the hard limit (ulimit -Hn)");
	return fd < proxy->fd_ceiling;
}

/* A client that did not speak to a proxy learns the outcome from connect(), or by a reset. */
static void answer_silently(struct connection *connection, enum outcome outcome,
			    UNUSED const char *reason, int code) {
	const struct proxy_config *config = connection->proxy->config;

	if (connection->ticket != 0)
		config->finish_connect(config->context, connection->ticket, code);
	connection->ticket = 0;
	if (outcome == OUTCOME_CONNECTED)
		tunnel_begin(connection);
	else
		connection_close(connection, true);
}

static bool begin(struct connection *connection, const struct listener *listener) {
	const struct proxy_config *config = connection->proxy->config;
	struct proxy_request *request = &connection->request;
	bool http = listener->protocol == PROXY_HTTP;

	if (listener->protocol == PROXY_HOST_PORT) {
		request->host = listener->host;
		request->port = listener->port;
		return connection_open(connection, answer_silently);
	}
	request->port = http ? config->custom_http_port : config->custom_socks_port;
	if (request->port == 0)
		return connection_enter(connection, http ? http_begin : socks_begin,
					GREETING_TIMEOUT_MS);
	host_parse(&request->host, "localhost", strlen("localhost"));
	connection->unjudged = true;
	return connection_open(connection, answer_silently);
}

static const struct listener *listener_on(const struct proxy *proxy, uint16_t port) {
	for (const struct listener *each = proxy->listeners; each != NULL; each = each->next)
		if (each->port == port && each->want_sockets == NULL)
			return each;
	return NULL;
}

static bool read_brokered_header(struct connection *connection) {
	const struct proxy_config *config = connection->proxy->config;
	struct proxy_request *request = &connection->request;
	struct buffer *in = &connection->client->in;
	struct brokered_header header;

	if (in->length < sizeof(header))
		return connection_read_more(connection, sizeof(header));
	memcpy(&header, in->data, sizeof(header));
	buffer_consume(in, sizeof(header));
	text_copy(request->process, sizeof(request->process), header.process);
	connection->ticket = header.ticket;

	bool local = address_is_local(&header.address);
	const struct listener *listener =
		local ? listener_on(connection->proxy, header.port) : NULL;
	if (listener != NULL && listener->protocol != PROXY_BROKERED && header.port != 0)
		return begin(connection, listener);

	if (local || header.port == 0 || config->custom_http_port != 0 ||
	    config->custom_socks_port != 0) {
		answer_silently(connection, OUTCOME_FAILED, NULL, ENETUNREACH);
		return false;
	}
	if (!names_find(connection->proxy->names, &header.address, &request->host)) {
		answer_silently(connection, OUTCOME_FAILED, NULL, EHOSTUNREACH);
		return false;
	}
	request->port = header.port;
	return connection_open(connection, answer_silently);
}

static bool await_sockets(UNUSED struct connection *connection) {
	return false;
}

static void accept_client(const struct listener *listener, int fd) {
	struct proxy *proxy = listener->proxy;
	struct connection *connection = connection_create(proxy, fd);

	if (connection == NULL)
		return;
	if (proxy->connection_count > MAX_CONNECTIONS) {
		report_overload(proxy, "a command can have 16384 open at once; close some first");
		connection_close(connection, true);
	} else if (!proxy_has_room_for(proxy, fd)) {
		connection_close(connection, true);
	} else if (listener->want_sockets != NULL) {
		connection->published = connection->unjudged = connection->awaiting_sockets = true;
		connection->request.port = listener->port;
		connection->answer = answer_silently;
		connection_enter(connection, await_sockets, 0);
		listener->want_sockets(proxy->config->context);
	} else if (listener->protocol == PROXY_BROKERED) {
		connection_enter(connection, read_brokered_header, GREETING_TIMEOUT_MS);
	} else {
		begin(connection, listener);
	}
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
	const struct proxy_config *config = ((struct proxy *)context)->config;
	struct proxy_request request = {.host = *host};
	struct proxy_decision decision = config->decide(config->context, &request);

	if (decision.verdict == PROXY_REFUSE && report)
		config->report(config->context, PROXY_REFUSED, &request, decision.reason, NULL);
	return decision.verdict != PROXY_REFUSE;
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

static struct listener *add_listener(struct proxy *proxy, enum proxy_protocol protocol, int fd,
				     uint16_t port) {
	struct listener *listener = xcalloc(1, sizeof(*listener));

	*listener = (struct listener){.next = proxy->listeners,
				      .proxy = proxy,
				      .fd = fd,
				      .protocol = protocol,
				      .port = port};
	proxy->listeners = listener;
	if (uv_poll_init(proxy->loop, &listener->poll, fd) != 0)
		abort();
	listener->poll.data = listener;
	uv_poll_start(&listener->poll, UV_READABLE, protocol == PROXY_DNS ? on_query : on_client);
	return listener;
}

void proxy_listen(struct proxy *proxy, enum proxy_protocol protocol, int fd,
		  const struct host *host, uint16_t port) {
	if (fd < 0)
		return;
	struct listener *listener = add_listener(proxy, protocol, fd, port);
	if (host != NULL)
		listener->host = *host;
}

void proxy_publish(struct proxy *proxy, int fd, uint16_t inner_port, void (*want_sockets)(void *)) {
	add_listener(proxy, PROXY_HOST_PORT, fd, inner_port)->want_sockets = want_sockets;
}

void proxy_supply_sockets(struct proxy *proxy, const int sockets[2]) {
	struct connection *connection;

	TAILQ_FOREACH (connection, &proxy->connections, link) {
		if (connection->awaiting_sockets) {
			connection->awaiting_sockets = false;
			dial_begin_inside(connection, sockets);
			connection_run(connection);
			return;
		}
	}
	fd_close(&(int){sockets[0]});
	fd_close(&(int){sockets[1]});
}

void proxy_reconsider(struct proxy *proxy) {
	for (struct connection *each = TAILQ_FIRST(&proxy->connections), *next; each != NULL;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		if (each->decision.verdict == PROXY_WAIT)
			connection_run(each);
	}
}

void proxy_close_host(struct proxy *proxy, const struct host_pattern *pattern) {
	for (struct connection *each = TAILQ_FIRST(&proxy->connections), *next; each != NULL;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		if (!each->unjudged && each->decision.verdict == PROXY_ACCEPT &&
		    host_pattern_matches(pattern, &each->request.host, each->request.port))
			connection_close(each, true);
	}
}

void proxy_report_progress(struct proxy *proxy) {
	struct connection *connection;

	TAILQ_FOREACH (connection, &proxy->connections, link) {
		uint64_t bytes = connection->request.sent + connection->request.received;

		if (connection->reported_open && bytes != connection->reported_bytes)
			connection_report(connection, PROXY_PROGRESS, NULL, NULL);
		connection->reported_bytes = bytes;
	}
}

static bool is_sending(const struct connection *connection) {
	bool published = connection->published;
	const struct stream *inner = published ? connection->server : connection->client;
	const struct stream *outer = published ? connection->client : connection->server;

	if (inner == NULL || inner->failure != 0 || connection->decision.verdict == PROXY_WAIT)
		return false;
	if (outer != NULL && outer->shut)
		return false;
	return !inner->ended || inner->in.length > 0 ||
	       connection->backlogs[published ? TO_CLIENT : TO_SERVER].size > 0 ||
	       (outer != NULL && outer->out.length > 0);
}

bool proxy_is_sending(const struct proxy *proxy, uint64_t *sent) {
	const struct connection *each;
	bool sending = false;

	*sent = 0;
	TAILQ_FOREACH (each, &proxy->connections, link) {
		*sent += each->published ? each->request.received : each->request.sent;
		sending |= is_sending(each);
	}
	for (const struct listener *listener = proxy->listeners; listener != NULL;
	     listener = listener->next)
		if (listener->want_sockets == NULL && fd_wait_readable(listener->fd, 0))
			return true;
	return sending;
}

static void release_listener(uv_handle_t *handle) {
	struct listener *listener = handle->data;

	close(listener->fd);
	free(listener);
}

void proxy_destroy(struct proxy *proxy) {
	if (proxy == NULL)
		return;
	for (struct connection *each = TAILQ_FIRST(&proxy->connections), *next; each != NULL;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		connection_close(each, false);
	}
	for (struct listener *each = proxy->listeners; each != NULL; each = each->next)
		uv_close((uv_handle_t *)&each->poll, release_listener);
	if (proxy->spare_pipe[1] > 0) {
		close(proxy->spare_pipe[0]);
		close(proxy->spare_pipe[1]);
	}
	fd_close(&proxy->spare_fd);
	free(proxy->names);
	free(proxy);
}
