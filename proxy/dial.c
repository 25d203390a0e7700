/*
 * dial.c: reaching a server. A name is resolved once, and only addresses that passed the check
 * are dialled. A slow address gets a rival after a moment, so a dead IPv6 route costs little.
 */
#include <netdb.h>
#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/net/address.h"
#include "platform/socket.h"
#include "proxy/connection.h"
#include "proxy/http/head.h"

enum { RIVAL_AFTER_MS = 250, LOOKUP_MEMORY_MS = 1000 };

struct dial {
	struct connection *connection; /* NULL once cancelled */
	const struct upstream_proxy *upstream;
	uv_getaddrinfo_t lookup;
	bool resolving;
	uint64_t deadline;
	struct in6_addr addresses[MAX_ADDRESSES];
	struct stream *attempts[MAX_ADDRESSES];
	int given_sockets[2];
	size_t count, started;
	int last_code;
};

void dial_cancel(struct connection *connection) {
	struct dial *dial = connection->dial;

	if (dial == NULL)
		return;
	connection->dial = NULL;
	dial->connection = NULL;
	for (size_t i = 0; i < dial->started; i++)
		stream_close(&dial->attempts[i], false);
	fd_close(&dial->given_sockets[0]);
	fd_close(&dial->given_sockets[1]);
	if (dial->resolving)
		uv_cancel((uv_req_t *)&dial->lookup); /* its callback frees the dial */
	else
		free(dial);
}

static bool fail(struct connection *connection, int code, const char *cause) {
	auto_arena struct arena arena = {0};
	bool upstream = connection->dial != NULL && connection->dial->upstream != NULL;
	const char *reason = arena_printf(&arena, "%s%s", upstream ? "upstream proxy: " : "",
					  cause != NULL ? cause : strerror(code));

	dial_cancel(connection);
	connection_drop_server(connection);
	connection_report(connection, PROXY_FAILED, reason, NULL);
	connection->answer(connection, OUTCOME_FAILED, reason, code);
	return true;
}

static bool succeed(struct connection *connection) {
	dial_cancel(connection);
	connection->server_verified = connection->terminated;
	connection->server->bytes_read = &connection->request.received;
	connection->server->bytes_written = &connection->request.sent;
	if (!connection->reported_open)
		connection_report(connection, PROXY_OPENED, NULL, NULL);
	connection->answer(connection, OUTCOME_CONNECTED, NULL, 0);
	return true;
}

static bool shake_hands(struct connection *connection, stage *next) {
	struct error err;

	if (connection->timed_out)
		return fail(connection, ETIMEDOUT, NULL);
	switch (tls_handshake(connection->server, &err)) {
	case TLS_WAITING:
		return false;
	case TLS_DONE:
		return next(connection);
	default:
		return fail(connection, EPROTO, err.text);
	}
}

static bool secure(struct connection *connection, const struct host *host, stage *handshake) {
	struct error err;

	if (!tls_connect(connection->server, host, &err))
		return fail(connection, EPROTO, err.text);
	return connection_enter(connection, handshake, DIAL_TIMEOUT_MS);
}

static bool await_server_tls(struct connection *connection) {
	return shake_hands(connection, succeed);
}

static bool reached_server(struct connection *connection) {
	if (connection->dial != NULL)
		connection->dial->upstream = NULL; /* what fails from here on is not its fault */
	if (connection->terminated)
		return secure(connection, &connection->request.host, await_server_tls);
	return succeed(connection);
}

static bool await_tunnel(struct connection *connection) {
	auto_arena struct arena arena = {0};
	struct stream *server = connection->server;
	size_t size = http_head_size(&server->in);
	struct http_head head;

	if (size == 0) {
		if (server->ended || connection->timed_out || server->in.length >= HTTP_MAX_HEAD)
			return fail(connection, ECONNRESET, "no answer to CONNECT");
		bool wrote = stream_flush(server);
		return stream_fill(server, HTTP_MAX_HEAD) || wrote;
	}
	if (http_parse_response(&arena, &head, server->in.data, size, "CONNECT") != NULL)
		return fail(connection, EPROTO, "malformed answer to CONNECT");
	if (head.status == 407)
		return fail(connection, ECONNREFUSED, UPSTREAM_WANTS_CREDENTIALS);
	if (head.status / 100 != 2)
		return fail(connection, ECONNREFUSED,
			    arena_printf(&arena, "status %d", head.status));
	buffer_consume(&server->in, size);
	return reached_server(connection);
}

static bool reached_upstream(struct connection *connection) {
	auto_arena struct arena arena = {0};
	const char *target =
		host_format(&arena, &connection->request.host, connection->request.port);
	const char *authorization = connection->dial->upstream->authorization;
	struct buffer *out = &connection->server->out;

	if (connection->plain_http)
		return succeed(connection);
	buffer_printf(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", target, target);
	if (authorization != NULL)
		buffer_printf(out, "Proxy-Authorization: %s\r\n", authorization);
	buffer_add_text(out, "\r\n");
	return connection_enter(connection, await_tunnel, DIAL_TIMEOUT_MS);
}

static bool await_upstream_tls(struct connection *connection) {
	return shake_hands(connection, reached_upstream);
}

static bool adopt(struct connection *connection, size_t index) {
	struct dial *dial = connection->dial;
	const struct upstream_proxy *upstream = dial->upstream;

	connection->server = dial->attempts[index];
	dial->attempts[index] = NULL;
	for (size_t i = 0; i < dial->started; i++)
		stream_close(&dial->attempts[i], false);
	if (upstream == NULL)
		return reached_server(connection);
	return upstream->tls ? secure(connection, &upstream->host, await_upstream_tls)
			     : reached_upstream(connection);
}

/* Returns 0 once connected, EINPROGRESS, or why it failed. Calling it again tells the news. */
static int push(struct dial *dial, size_t index) {
	uint16_t port =
		dial->upstream != NULL ? dial->upstream->port : dial->connection->request.port;
	struct sockaddr_storage address;
	socklen_t size = address_to_socket(&address, &dial->addresses[index], port);

	if (connect(dial->attempts[index]->fd, (struct sockaddr *)&address, size) == 0 ||
	    errno == EISCONN)
		return 0;
	return errno == EALREADY ? EINPROGRESS : errno;
}

static void end_attempt(struct dial *dial, size_t index, int code) {
	if (dial->last_code != ECONNREFUSED) /* that says more than a missing IPv6 route */
		dial->last_code = code;
	stream_close(&dial->attempts[index], false);
}

static void start_attempt(struct dial *dial) {
	struct connection *connection = dial->connection;
	size_t index = dial->started++;
	bool four = IN6_IS_ADDR_V4MAPPED(&dial->addresses[index]);
	int fd = connection->published ? take_fd(&dial->given_sockets[!four])
				       : socket_open_tcp(four ? AF_INET : AF_INET6);
	int code = errno;

	if (!proxy_has_room_for(connection->proxy, fd)) {
		fd_close(&fd);
		code = EMFILE;
	}
	dial->attempts[index] =
		stream_open(connection->proxy->loop, fd, connection_run, connection);
	if (dial->attempts[index] != NULL)
		code = push(dial, index);
	if (code != 0 && code != EINPROGRESS)
		end_attempt(dial, index, code);
}

static bool race(struct connection *connection) {
	struct dial *dial = connection->dial;
	bool any_pending = false;

	for (size_t i = 0; i < dial->started; i++) {
		struct stream *attempt = dial->attempts[i];

		if (attempt == NULL)
			continue;
		int code = attempt->writable ? push(dial, i) : EINPROGRESS;
		if (code == 0)
			return adopt(connection, i);
		if (code != EINPROGRESS) {
			end_attempt(dial, i, code);
			continue;
		}
		any_pending = true;
		attempt->writable = false;
		attempt->wanted = UV_WRITABLE;
		stream_watch(attempt);
	}
	if (any_pending && !connection->timed_out)
		return false;

	uint64_t now = uv_now(connection->proxy->loop);
	if (dial->started == dial->count || now >= dial->deadline)
		return fail(connection, any_pending ? ETIMEDOUT : dial->last_code, NULL);
	start_attempt(dial);
	return connection_enter(connection, race,
				dial->started < dial->count ? RIVAL_AFTER_MS
							    : dial->deadline - now);
}

/* Gives the second try to the other family, in case all of the first one is out of reach. */
static void mix_families(struct dial *dial) {
	bool four = IN6_IS_ADDR_V4MAPPED(&dial->addresses[0]);

	for (size_t i = 1; i < dial->count; i++) {
		struct in6_addr other = dial->addresses[i];

		if (IN6_IS_ADDR_V4MAPPED(&other) != four) {
			dial->addresses[i] = dial->addresses[1];
			dial->addresses[1] = other;
			return;
		}
	}
}

/* Keeps the addresses that may be dialled, and starts the race. */
static bool filter_addresses(struct dial *dial, const struct in6_addr *found, size_t count) {
	auto_arena struct arena arena = {0};
	struct connection *connection = dial->connection;
	const struct proxy_config *config = connection->proxy->config;
	bool checked = dial->upstream == NULL && !connection->unjudged;
	const char *first_class = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *class =
			checked ? config->forbid_address(config->context, &connection->request,
							 &found[i])
				: NULL;

		if (class == NULL)
			dial->addresses[dial->count++] = found[i];
		else if (first_class == NULL)
			first_class = class;
	}
	mix_families(dial);
	if (dial->count > 0)
		return connection_enter(connection, race, 0);

	const char *reason = arena_printf(&arena, "resolved to %s", first_class);
	struct host first;
	host_from_address(&first, &found[0]);
	dial_cancel(connection);
	connection_report(connection, PROXY_ADDRESS_REFUSED, reason, first.name);
	connection->answer(connection, OUTCOME_ADDRESS_REFUSED, reason, ECONNREFUSED);
	return true;
}

static bool use_loopback(struct dial *dial) {
	struct in6_addr both[] = {address_mapped(htonl(INADDR_LOOPBACK)), IN6ADDR_LOOPBACK_INIT};

	return filter_addresses(dial, both, COUNT(both));
}

static const struct host *first_hop(const struct dial *dial) {
	return dial->upstream != NULL ? &dial->upstream->host : &dial->connection->request.host;
}

static void on_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *results) {
	struct dial *dial = lookup->data;
	struct connection *connection = dial->connection;
	struct last_lookup fresh = {.good_until = uv_now(lookup->loop) + LOOKUP_MEMORY_MS};

	for (const struct addrinfo *each = results; each != NULL && fresh.count < MAX_ADDRESSES;
	     each = each->ai_next)
		fresh.count += address_from_socket(&fresh.found[fresh.count], each->ai_addr);
	uv_freeaddrinfo(results);
	dial->resolving = false;
	if (connection == NULL) {
		free(dial);
		return;
	}
	fresh.name = *first_hop(dial);
	connection->proxy->last_lookup = fresh;
	if (fresh.count > 0)
		filter_addresses(dial, fresh.found, fresh.count);
	else if (dial->upstream == NULL && host_is_localhost(&connection->request.host))
		use_loopback(dial);
	else
		fail(connection, EHOSTUNREACH,
		     status == UV_EAI_AGAIN ? "the name server did not answer"
					    : "the name does not resolve");
	connection_run(connection);
}

static bool await_lookup(struct connection *connection) {
	return connection->timed_out && fail(connection, ETIMEDOUT, "the name lookup timed out");
}

static struct dial *dial_create(struct connection *connection) {
	struct dial *dial = xcalloc(1, sizeof(*dial));

	dial->connection = connection;
	dial->deadline = uv_now(connection->proxy->loop) + DIAL_TIMEOUT_MS;
	dial->given_sockets[0] = dial->given_sockets[1] = -1;
	dial->lookup.data = dial;
	return connection->dial = dial;
}

bool dial_begin(struct connection *connection) {
	static const struct addrinfo tcp = {.ai_socktype = SOCK_STREAM};
	const struct last_lookup *last = &connection->proxy->last_lookup;

	if (connection->server != NULL)
		return reached_server(connection); /* a tunnel that now gets TLS */

	struct dial *dial = dial_create(connection);
	dial->upstream =
		upstream_choose(&connection->proxy->config->upstream, &connection->request.host,
				connection->request.port, connection->plain_http);
	connection->via_upstream = dial->upstream != NULL;

	const struct host *host = first_hop(dial);
	if (host->is_address) {
		dial->addresses[dial->count++] = host->address;
		return connection_enter(connection, race, 0);
	}
	if (text_equal(host->name, "localhost"))
		return use_loopback(dial);
	if (last->count > 0 && uv_now(connection->proxy->loop) < last->good_until &&
	    text_equal(last->name.name, host->name))
		return filter_addresses(dial, last->found, last->count);
	if (uv_getaddrinfo(connection->proxy->loop, &dial->lookup, on_resolved, host->name, NULL,
			   &tcp) != 0)
		return fail(connection, EHOSTUNREACH, "the name does not resolve");
	dial->resolving = true;
	return connection_enter(connection, await_lookup, DIAL_TIMEOUT_MS);
}

bool dial_begin_inside(struct connection *connection, const int sockets[2]) {
	struct dial *dial = dial_create(connection);

	memcpy(dial->given_sockets, sockets, sizeof(dial->given_sockets));
	return use_loopback(dial);
}
