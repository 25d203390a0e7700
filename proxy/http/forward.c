/* forward.c: reading a client's HTTP request, and settling where it goes. */
#include "proxy/http/forward.h"

#include <string.h>
#include <strings.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "proxy/http/exchange.h"
#include "proxy/opening.h"
#include "proxy/server.h"
#include "proxy/stream.h"
#include "proxy/tls/session.h"

bool http_reject(struct connection *connection, int status, const char *phrase, const char *headers,
		 const char *text) {
	const struct exchange *exchange = connection->exchange;
	bool bodiless = exchange != NULL && text_equal(exchange->request.method, "HEAD");

	buffer_printf(&connection->client->out,
		      "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\n%sContent-Length: %zu\r\n"
		      "Connection: close\r\n\r\n%s",
		      status, phrase, headers, strlen(text), bodiless ? "" : text);
	return connection_shutdown(connection);
}

static bool reject_malformed(struct connection *connection, const char *fault) {
	return http_reject(connection, 400, "Bad Request", "", fault);
}

static const char *printable(struct arena *arena, const char *text) {
	char *copy = arena_strndup(arena, text, strnlen(text, 200));

	for (char *each = copy; *each != '\0'; each++)
		if (*each < ' ' || *each > '~')
			*each = '?';
	return copy;
}

static void reject_outcome(struct connection *connection, enum outcome outcome,
			   const char *reason) {
	struct exchange *exchange = connection->exchange;
	struct arena *arena = &exchange->arena;
	const char *name = printable(arena, connection->to.host.name);
	/* Of a refused CONNECT, most clients show nothing but the status line. */
	bool tunnel = text_equal(exchange->request.method, "CONNECT");
	const char *phrase = tunnel ? printable(arena, reason) : "Forbidden";

	if (outcome == OUTCOME_REFUSED)
		http_reject(connection, 403, phrase, "X-Proxy-Error: blocked-by-allowlist\r\n",
			    "Connection blocked by network allowlist");
	else if (outcome == OUTCOME_ADDRESS_REFUSED)
		http_reject(connection, 403, phrase,
			    "X-Proxy-Error: blocked-by-sandbox-runtime\r\n",
			    arena_printf(arena, "Connection to %s blocked: %s", name, reason));
	else
		http_reject(connection, 502, "Bad Gateway", "",
			    arena_printf(arena, "Connection to %s failed: %s", name, reason));
}

static void answer_connect(struct connection *connection, enum outcome outcome, const char *reason,
			   UNUSED int code) {
	const struct proxy *proxy = connection->proxy;

	if (outcome != OUTCOME_ALLOWED) {
		reject_outcome(connection, outcome, reason);
	} else if (connection->may_terminate &&
		   proxy->terminated_count >= proxy->setup->max_terminated) {
		http_reject(connection, 503, "Service Unavailable",
			    "X-Proxy-Error: too-many-tunnels\r\n", "Too many TLS tunnels are open");
	} else {
		buffer_add_text(&connection->client->out,
				"HTTP/1.1 200 Connection Established\r\n\r\n");
		tunnel_begin(connection);
	}
}

static void send_request(struct connection *connection, enum outcome outcome, const char *reason,
			 UNUSED int code) {
	if (outcome != OUTCOME_ALLOWED)
		reject_outcome(connection, outcome, reason);
	else if (connection->terminated && !connection->server_verified)
		server_secure(connection);
	else
		exchange_begin(connection);
}

static bool await_check(struct connection *connection) {
	struct exchange *exchange = connection->exchange;
	const struct request_check *check = &exchange->check;
	struct stream *server = connection->server;

	if (check->state == CHECK_REFUSED)
		return http_reject(connection, check->status, check->phrase,
				   check->error != NULL
					   ? arena_printf(&exchange->arena, "X-Proxy-Error: %s\r\n",
							  check->error)
					   : "",
				   check->text);
	if (connection->client->gone || connection->client->failure != 0) {
		connection_close(connection, true);
		return false;
	}
	if (check->state == CHECK_WAITING)
		return stream_flush(connection->client) || stream_fill(server, 1);
	if (server->ended || server->in.length > 0) { /* it grew tired while a person thought */
		connection_drop_server(connection);
		return server_open(connection, send_request);
	}
	connection->respond = send_request;
	send_request(connection, OUTCOME_ALLOWED, NULL, 0);
	return true;
}

static void answer_request(struct connection *connection, enum outcome outcome, const char *reason,
			   UNUSED int code) {
	struct exchange *exchange = connection->exchange;
	struct http_head *head = &exchange->request;

	if (outcome != OUTCOME_ALLOWED) {
		reject_outcome(connection, outcome, reason);
		return;
	}
	request_check_begin(&exchange->check, connection, &exchange->arena, head,
			    head->framing == BODY_CHUNKED || head->length > 0);
	connection_enter(connection, await_check, 0);
}

/* Splits an absolute URL, leaving the path as the target. Returns the authority, or NULL. */
static const char *take_authority(struct exchange *exchange, const char *scheme) {
	struct http_head *head = &exchange->request;

	if (strncasecmp(head->target, scheme, strlen(scheme)) != 0)
		return NULL;

	const char *authority = head->target + strlen(scheme);
	size_t length = strcspn(authority, "/?#");
	head->target = authority[length] == '/'
			       ? authority + length
			       : arena_printf(&exchange->arena, "/%s", authority + length);
	return arena_strndup(&exchange->arena, authority, length);
}

static bool names_target(const struct connection *connection, const char *authority) {
	struct host host;
	uint16_t port;

	return host_parse_authority(&host, &port, authority, strlen(authority)) &&
	       text_equal(host.name, connection->to.host.name);
}

/* The tunnel has settled the server. The check sees to it that Host names the same. */
static bool route_in_tunnel(struct connection *connection) {
	struct exchange *exchange = connection->exchange;
	struct http_head *head = &exchange->request;
	const char *in_target =
		take_authority(exchange, connection->terminated ? "https://" : "http://");
	const char *in_header = http_get(head, "Host");

	if (head->target[0] != '/' && !text_equal(head->target, "*"))
		return reject_malformed(connection, "malformed request target");
	if (in_target != NULL && (in_header == NULL || names_target(connection, in_header)))
		http_set(&exchange->arena, head, "Host", in_target);
	else if (in_header == NULL)
		http_set(&exchange->arena, head, "Host",
			 host_format(&exchange->arena, &connection->to.host, connection->to.port));
	return server_open(connection, answer_request);
}

/* Few commands need it, so the roots are fetched only now. */
static bool prepare_tls(const struct proxy *proxy, struct error *err) {
	auto_arena struct arena arena = {0};
	auto_close int file = -1;
	const char *roots;

	if (tls_is_prepared())
		return true;
	proxy->parent->call(&(struct request){.kind = REQUEST_ROOTS}, &file);
	if (file < 0 || !codec_unpack(&arena, file, code_pem, &roots))
		return error_set(err, 0,
				 "cannot fetch an https:// URL, since OpenSSL did not load");
	return tls_prepare(roots, err);
}

static bool route(struct connection *connection) {
	struct exchange *exchange = connection->exchange;
	struct http_head *head = &exchange->request;
	struct destination *to = &connection->to;
	bool tunnel = text_equal(head->method, "CONNECT");
	bool secure = !tunnel && strncasecmp(head->target, "https:", 6) == 0;
	const char *authority =
		tunnel ? head->target : take_authority(exchange, secure ? "https://" : "http://");
	uint16_t port = tunnel ? 0 : secure ? 443 : 80;
	struct host host;
	struct error err;

	if (authority == NULL)
		return reject_malformed(connection,
					"a proxy needs an http:// or https:// URL, or CONNECT");
	bool valid = host_parse_authority(&host, &port, authority, strlen(authority));
	if (tunnel && ((valid && port == 0) || head->framing == BODY_CHUNKED || head->length > 0))
		return reject_malformed(connection, "CONNECT takes HOST:PORT and no body");
	if (secure && !prepare_tls(connection->proxy, &err))
		return http_reject(connection, 502, "Bad Gateway", "", err.text);
	if (tunnel || secure != connection->fetches_https || port != to->port ||
	    !text_equal(host.name, to->host.name))
		connection_drop_server(connection);
	to->host = host;
	to->port = port;
	to->malformed = !valid;
	connection->fetches_https = secure;
	connection->route = tunnel || secure ? ROUTE_TUNNEL : ROUTE_PLAIN_HTTP;
	/* The URL is what was judged, so it is what the server must see. */
	if (!connection->proxy->setup->exact_host || http_get(head, "Host") == NULL)
		http_set(&exchange->arena, head, "Host", authority);
	return server_open(connection, tunnel ? answer_connect : answer_request);
}

static bool read_request(struct connection *connection) {
	struct buffer *in = &connection->client->in;

	exchange_free(connection);
	while (in->length >= 2 && memcmp(in->data, "\r\n", 2) == 0)
		buffer_consume(in, 2);

	size_t size = http_head_size(in);
	if (size == 0) {
		if (in->length >= HTTP_MAX_HEAD)
			return http_reject(connection, 431, "Request Header Fields Too Large", "",
					   "The request head is over 64 KiB");
		if (in->length > 1 && (!http_may_be_request(in) || connection->client->ended))
			return reject_malformed(connection, "malformed or unfinished request");
		if (connection->timed_out && in->length > 0)
			return http_reject(connection, 408, "Request Timeout", "",
					   "The request never ended");
		return connection_read_more(connection, HTTP_MAX_HEAD);
	}

	struct exchange *exchange = connection->exchange = xcalloc(1, sizeof(*exchange));
	const char *fault =
		http_parse_request(&exchange->arena, &exchange->request, in->data, size);
	buffer_consume(in, size);
	if (fault != NULL)
		return reject_malformed(connection, fault);
	return connection->terminated || connection->intercepted ? route_in_tunnel(connection)
								 : route(connection);
}

bool http_begin(struct connection *connection) {
	return read_request(connection);
}

static bool idle(struct connection *connection) {
	struct stream *server = connection->server;

	/* A server with no request to answer can only be leaving, or out of step. */
	if (server != NULL && (!connection->terminated || connection->server_verified)) {
		stream_fill(server, 1);
		if (server->ended || server->in.length > 0)
			connection_drop_server(connection);
	}
	if (connection->client->out.length >= STREAM_BATCH)
		return stream_flush(connection->client);
	return read_request(connection);
}

bool http_await_next_request(struct connection *connection) {
	return connection_enter(connection, idle, IDLE_TIMEOUT_MS);
}
