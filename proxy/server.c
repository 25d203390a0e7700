/* server.c: getting a client's server from the parent, and making it ready for use. */
#include "proxy/server.h"

#include <string.h>

#include "platform/base/text.h"
#include "proxy/http/head.h"
#include "proxy/http2/server.h"
#include "proxy/stream.h"
#include "proxy/tls/session.h"

enum { HANDSHAKE_TIMEOUT_MS = 30000 };

static bool fail(struct connection *connection, enum fault fault, int code, const char *cause) {
	auto_arena struct arena arena = {0};
	const char *reason =
		arena_printf(&arena, "%s%s", fault == FAULT_UPSTREAM ? "upstream proxy: " : "",
			     cause ?: strerror(code));

	connection_report_fault(connection, fault, reason);
	connection_drop_server(connection);
	connection->respond(connection, OUTCOME_FAILED, reason, code);
	return true;
}

static bool succeed(struct connection *connection) {
	connection->server_verified = connection_uses_tls(connection);
	connection->server->bytes_read = &connection->received;
	connection->server->bytes_written = &connection->sent;
	if (tls_protocol(connection->server) == TLS_HTTP2 && !http2_adopt_server(connection))
		return fail(connection, FAULT_OTHER, EMFILE, "too many connections");
	connection->respond(connection, OUTCOME_ALLOWED, NULL, 0);
	return true;
}

bool server_retry_with_http2(struct connection *connection, responder *respond) {
	connection->offers_http2 = true;
	connection_drop_server(connection);
	return server_open(connection, respond);
}

static bool shake_hands(struct connection *connection, enum fault fault, phase *next) {
	struct error err;

	if (connection->client->gone) {
		connection_close(connection, true);
		return false;
	}
	if (connection->timed_out)
		return fail(connection, fault, ETIMEDOUT, NULL);
	switch (tls_handshake(connection->server, &err)) {
	case TLS_WAITING:
		return false;
	case TLS_DONE:
		return next(connection);
	case TLS_NO_PROTOCOL:
		if (connection->terminated && !connection->offers_http2)
			return server_retry_with_http2(connection, connection->respond);
		break;
	case TLS_FAILED:
		break;
	}
	return fail(connection, fault, EPROTO, err.text);
}

static bool start_tls(struct connection *connection, const struct host *host, const char *protocols,
		      phase *handshake) {
	struct error err;

	if (!tls_connect(connection->server, host, &err))
		return fail(connection, FAULT_TLS, EPROTO, err.text);
	if (protocols != NULL)
		tls_offer(connection->server, protocols);
	return connection_enter(connection, handshake, HANDSHAKE_TIMEOUT_MS);
}

static bool await_server_tls(struct connection *connection) {
	return shake_hands(connection, FAULT_TLS, succeed);
}

bool server_secure(struct connection *connection) {
	/* The server is offered what the client offered. Without a request, that may be no HTTP. */
	const char *protocols = connection->exchange != NULL ? ALPN_HTTP1 : NULL;

	return start_tls(connection, &connection->to.host,
			 connection->offers_http2 ? ALPN_HTTP2 ALPN_HTTP1 : protocols,
			 await_server_tls);
}

static bool reached_server(struct connection *connection) {
	return connection_uses_tls(connection) ? server_secure(connection) : succeed(connection);
}

static bool await_tunnel(struct connection *connection) {
	auto_arena struct arena arena = {0};
	struct stream *server = connection->server;
	size_t size = http_head_size(&server->in);
	struct http_head head;

	if (size == 0) {
		if (server->ended || connection->timed_out || server->in.length >= HTTP_MAX_HEAD)
			return fail(connection, FAULT_UPSTREAM, ECONNRESET, "no answer to CONNECT");
		bool wrote = stream_flush(server);
		return stream_fill(server, HTTP_MAX_HEAD) || wrote;
	}
	if (http_parse_response(&arena, &head, server->in.data, size, "CONNECT") != NULL)
		return fail(connection, FAULT_UPSTREAM, EPROTO, "malformed answer to CONNECT");
	if (head.status == 407)
		return fail(connection, FAULT_UPSTREAM, ECONNREFUSED, UPSTREAM_WANTS_CREDENTIALS);
	if (head.status / 100 != 2)
		return fail(connection, FAULT_UPSTREAM, ECONNREFUSED,
			    arena_printf(&arena, "status %d", head.status));
	buffer_consume(&server->in, size);
	return reached_server(connection);
}

const struct upstream_proxy *server_upstream(const struct connection *connection) {
	static const struct upstream_proxy plain;
	const struct proxy_setup *setup = connection->proxy->setup;

	if (connection->via_socket)
		return &plain;
	return connection->route == ROUTE_PLAIN_HTTP ? &setup->for_plain_http : &setup->for_tunnels;
}

static bool reached_upstream(struct connection *connection) {
	auto_arena struct arena arena = {0};
	const char *target = host_format(&arena, &connection->to.host, connection->to.port);
	const char *authorization = server_upstream(connection)->authorization;
	struct buffer *out = &connection->server->out;

	if (connection->route == ROUTE_PLAIN_HTTP)
		return succeed(connection);
	buffer_printf(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", target, target);
	if (authorization != NULL)
		buffer_printf(out, "Proxy-Authorization: %s\r\n", authorization);
	buffer_add_text(out, "\r\n");
	return connection_enter(connection, await_tunnel, HANDSHAKE_TIMEOUT_MS);
}

static bool await_upstream_tls(struct connection *connection) {
	return shake_hands(connection, FAULT_UPSTREAM, reached_upstream);
}

static void note_verdict(struct connection *connection, const struct reply *verdict) {
	connection->epoch = verdict->epoch;
	connection->judged_at = uv_now(connection->proxy->loop);
	connection->handling = verdict->handling;
}

void server_confirm(struct connection *connection, const struct reply *verdict) {
	note_verdict(connection, verdict);
	connection->proxy->epoch = verdict->epoch;
	connection->proxy->confirmed_at = connection->judged_at;
}

/* Returns whether it allows. If not, the client has been answered. */
static bool take_verdict(struct connection *connection, const struct reply *verdict) {
	if (verdict->outcome != OUTCOME_ALLOWED) {
		connection_drop_server(connection);
		connection->respond(connection, verdict->outcome, verdict->text, verdict->code);
		return false;
	}
	note_verdict(connection, verdict);
	return true;
}

static void on_connected(struct connection *connection, const struct reply *verdict, int fd) {
	struct proxy *proxy = connection->proxy;

	if (!take_verdict(connection, verdict))
		return;
	connection->via_upstream = verdict->via_upstream;
	connection->via_socket = verdict->via_socket;
	connection->server = stream_open(proxy->loop, fd, connection_run, connection);
	if (connection->server == NULL) { /* there was no room to receive it */
		proxy->parent->tell(&(struct request){.kind = REQUEST_OVERLOAD, .flag = true});
		proxy->parent->tell(&(struct request){connection->id, .kind = REQUEST_CLOSE});
		connection->respond(connection, OUTCOME_FAILED, strerror(EMFILE), EMFILE);
	} else if (!connection->via_upstream) {
		reached_server(connection);
	} else if (server_upstream(connection)->tls) {
		start_tls(connection, &server_upstream(connection)->host, NULL, await_upstream_tls);
	} else {
		reached_upstream(connection);
	}
}

static void on_confirmed(struct connection *connection, const struct reply *verdict,
			 UNUSED int fd) {
	if (!take_verdict(connection, verdict))
		return;
	server_confirm(connection, verdict);
	connection->respond(connection, OUTCOME_ALLOWED, NULL, 0);
}

/* The parent looks at the settings once a millisecond, so asking more often would tell no more. */
bool server_verdict_is_fresh(const struct connection *connection) {
	const struct proxy *proxy = connection->proxy;

	if (connection->judged_at == 0) /* a fork, which has had none of its own yet */
		return false;
	return connection->judged_at == uv_now(proxy->loop) ||
	       (connection->epoch == proxy->epoch && proxy->confirmed_at == uv_now(proxy->loop));
}

static bool needs_confirming(const struct connection *connection) {
	return !connection->handling.check_each && !server_verdict_is_fresh(connection);
}

bool server_use_if_allowed(struct connection *connection) {
	if (needs_confirming(connection))
		return connection_ask(connection, (struct request){.kind = REQUEST_CONFIRM},
				      on_confirmed);
	connection->respond(connection, OUTCOME_ALLOWED, NULL, 0);
	return true;
}

bool server_open(struct connection *connection, responder *respond) {
	const struct destination *to = &connection->to;

	connection->respond = respond;
	http2_share_server(connection);
	if (connection->server != NULL)
		return (needs_confirming(connection) && http2_confirm_together(connection)) ||
		       server_use_if_allowed(connection);

	struct request request = {.kind = REQUEST_CONNECT,
				  .number = connection->route,
				  .port = to->port,
				  .flag = to->malformed};
	text_copy(request.text, sizeof(request.text), to->host.name);
	text_copy(request.process, sizeof(request.process), to->process);
	connection->sent = connection->received = 0;
	return connection_ask(connection, request, on_connected);
}
