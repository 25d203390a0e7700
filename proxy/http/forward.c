/* forward.c: reading a client's HTTP request, and settling where it goes. */
#include "proxy/http/forward.h"

#include <string.h>
#include <strings.h>

#include "platform/base/text.h"
#include "proxy/http/exchange.h"
#include "proxy/opening.h"
#include "proxy/server.h"
#include "proxy/stream.h"
#include "proxy/tls/session.h"

static const char *phrase_of(int status) {
	static const struct {
		int status;
		const char *phrase;
	} phrases[] = {
		{400, "Bad Request"},	      {405, "Method Not Allowed"},
		{408, "Request Timeout"},     {414, "URI Too Long"},
		{421, "Misdirected Request"}, {431, "Request Header Fields Too Large"},
		{502, "Bad Gateway"},	      {503, "Service Unavailable"},
	};

	for (size_t i = 0; i < COUNT(phrases); i++)
		if (phrases[i].status == status)
			return phrases[i].phrase;
	return "Forbidden";
}

static bool send_rejection(struct connection *connection, const struct rejection *rejection) {
	const struct exchange *exchange = connection->exchange;
	bool bodiless = exchange != NULL && text_equal(exchange->request.method, "HEAD");
	struct buffer *out = &connection->client->out;

	buffer_printf(out, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\n", rejection->status,
		      rejection->phrase ?: phrase_of(rejection->status));
	if (rejection->error != NULL)
		buffer_printf(out, "X-Proxy-Error: %s\r\n", rejection->error);
	buffer_printf(out, "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
		      strlen(rejection->text), bodiless ? "" : rejection->text);
	return connection_shutdown(connection);
}

bool http_reject(struct connection *connection, int status, const char *text) {
	return send_rejection(connection, &(struct rejection){status, text});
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
	struct rejection rejection = REJECTION_OF_HOST;

	if (outcome == OUTCOME_ADDRESS_REFUSED)
		rejection = (struct rejection){
			403, arena_printf(arena, "Connection to %s blocked: %s", name, reason),
			ERROR_BLOCKED};
	else if (outcome != OUTCOME_REFUSED)
		rejection = (struct rejection){
			502, arena_printf(arena, "Connection to %s failed: %s", name, reason)};
	/* Of a refused CONNECT, most clients show nothing but the status line. */
	if (rejection.status == 403 && text_equal(exchange->request.method, "CONNECT"))
		rejection.phrase = printable(arena, reason);
	send_rejection(connection, &rejection);
}

static void answer_connect(struct connection *connection, enum outcome outcome, const char *reason,
			   UNUSED int code) {
	const struct proxy *proxy = connection->proxy;

	if (outcome != OUTCOME_ALLOWED) {
		reject_outcome(connection, outcome, reason);
	} else if (connection->handling.terminate &&
		   proxy->terminated_count >= proxy->setup->max_terminated) {
		send_rejection(connection, &(struct rejection){503, "Too many TLS tunnels are open",
							       "too-many-tunnels"});
	} else {
		buffer_add_text(&connection->client->out,
				"HTTP/1.1 200 Connection Established\r\n\r\n");
		opening_begin(connection);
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
	const struct request_check *check = &connection->exchange->check;
	struct stream *server = connection->server;

	if (check->state == CHECK_REFUSED)
		return send_rejection(connection, &check->rejection);
	if (connection->client->gone || connection->client->failure != 0) {
		connection_close(connection, true);
		return false;
	}
	if (check->state == CHECK_WAITING)
		return stream_flush(connection->client) || stream_fill(server, 1);
	if (server->ended || server->in.length > 0) { /* it timed out while a person thought */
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
		return http_reject(connection, 400, "malformed request target");
	if (in_target != NULL && (in_header == NULL || names_target(connection, in_header)))
		http_set(&exchange->arena, head, "Host", in_target);
	else if (in_header == NULL)
		http_set(&exchange->arena, head, "Host",
			 host_format(&exchange->arena, &connection->to.host, connection->to.port));
	return server_open(connection, answer_request);
}

/* Few commands need it, so the roots are fetched only now. */
static bool prepare_tls(const struct connection *connection, struct error *err) {
	auto_arena struct arena arena = {0};

	if (tls_is_prepared())
		return true;

	const char *roots = connection_fetch_pem(connection, &arena, REQUEST_ROOTS);
	if (roots == NULL)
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
		return http_reject(connection, 400,
				   "a proxy needs an http:// or https:// URL, or CONNECT");
	bool valid = host_parse_authority(&host, &port, authority, strlen(authority));
	if (tunnel && ((valid && port == 0) || head->framing == BODY_CHUNKED || head->length > 0))
		return http_reject(connection, 400, "CONNECT takes HOST:PORT and no body");
	if (secure && !prepare_tls(connection, &err))
		return http_reject(connection, 502, err.text);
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

bool http_read_request(struct connection *connection) {
	struct buffer *in = &connection->client->in;

	exchange_free(connection);
	while (in->length >= 2 && memcmp(in->data, "\r\n", 2) == 0)
		buffer_consume(in, 2);

	size_t size = http_head_size(in);
	if (size == 0) {
		if (in->length >= HTTP_MAX_HEAD)
			return http_reject(connection, 431, "The request head is over 64 KiB");
		if (in->length > 1 && (!http_may_be_request(in) || connection->client->ended))
			return http_reject(connection, 400, "malformed or unfinished request");
		if (connection->timed_out && in->length > 0)
			return http_reject(connection, 408, "The request never ended");
		return connection_read_more(connection, HTTP_MAX_HEAD);
	}

	struct exchange *exchange = connection->exchange = xcalloc(1, sizeof(*exchange));
	const char *fault =
		http_parse_request(&exchange->arena, &exchange->request, in->data, size);
	buffer_consume(in, size);
	if (fault != NULL)
		return http_reject(connection, 400, fault);
	return connection->terminated || connection->intercepted ? route_in_tunnel(connection)
								 : route(connection);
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
	return http_read_request(connection);
}

bool http_await_next_request(struct connection *connection) {
	return connection_enter(connection, idle, IDLE_TIMEOUT_MS);
}
