/* opening.c: a tunnel's first bytes, which settle whether it is relayed, read or refused. */
#include "proxy/opening.h"

#include <string.h>
#include <unistd.h>

#include "platform/base/text.h"
#include "proxy/connection.h"
#include "proxy/http/exchange.h"
#include "proxy/http/forward.h"
#include "proxy/http2/client.h"
#include "proxy/http2/server.h"
#include "proxy/server.h"
#include "proxy/stream.h"
#include "proxy/tls/hello.h"
#include "proxy/tls/session.h"
#include "proxy/tunnel.h"

enum { SILENCE_MS = 100 };	    /* after which the server is given a chance to speak */
enum { OPENING_TIMEOUT_MS = 2000 }; /* for the rest of a first line that may be a request's */

static bool await_tunnel_verdict(struct connection *connection) {
	enum check_state state = connection->exchange->check.state;

	if (state == CHECK_ALLOWED)
		return tunnel_begin(connection);
	if (state != CHECK_WAITING || connection->client->gone)
		connection_close(connection, true);
	return false;
}

/* For a tunnel whose requests cannot be read. */
static bool relay_if_allowed(struct connection *connection, enum request_defect defect) {
	if (connection->handling.tls_only) {
		connection_report_fault(connection, FAULT_REQUEST, REASON_OPAQUE);
		connection_close(connection, true);
		return false;
	}
	if (!connection->handling.has_rules)
		return tunnel_begin(connection);

	struct exchange *exchange = connection->exchange = xcalloc(1, sizeof(*exchange));
	request_check_tunnel(&exchange->check, connection, &exchange->arena, defect);
	return connection_enter(connection, await_tunnel_verdict, 0);
}

enum opening { OPENING_UNSURE, OPENING_HTTP, OPENING_OTHER };

/* Redis, IMAP and IRC also start with a word and a space. Only the first line's end tells. */
static enum opening classify_opening(const struct connection *connection) {
	const struct buffer *in = &connection->client->in;
	size_t blank = strspn(buffer_text(in), "\r\n");
	struct buffer line = {.data = (char *)buffer_text(in) + blank,
			      .length = in->length - blank};
	const char *end = memchr(line.data, '\n', line.length);

	if (end != NULL)
		return memmem(line.data, (size_t)(end - line.data), " HTTP/", 6) != NULL
			       ? OPENING_HTTP
			       : OPENING_OTHER;
	if (in->length >= HTTP_MAX_HEAD)
		return OPENING_HTTP;
	if (!http_may_be_request(&line) || connection->client->ended || connection->timed_out)
		return OPENING_OTHER;
	return OPENING_UNSURE;
}

static bool read_cleartext(struct connection *connection) {
	enum opening opening = classify_opening(connection);

	if (opening == OPENING_UNSURE)
		return stream_fill(connection->client, HTTP_MAX_HEAD);
	if (opening == OPENING_OTHER)
		return relay_if_allowed(connection, DEFECT_NOT_HTTP);
	connection->intercepted = true;
	return http_await_next_request(connection);
}

static bool read_plaintext(struct connection *connection);

static bool await_plaintext(struct connection *connection) {
	uint64_t timeout_ms = connection->server_verified ? IDLE_TIMEOUT_MS : SILENCE_MS;

	/* Without a server, an HTTP client must still get its 502. */
	if (connection->server == NULL || connection->client->in.length > 0)
		timeout_ms = OPENING_TIMEOUT_MS;
	return connection_enter(connection, read_plaintext, timeout_ms);
}

static void on_secured(struct connection *connection, UNUSED enum outcome outcome,
		       UNUSED const char *reason, UNUSED int code) {
	await_plaintext(connection);
}

/* What terminated TLS holds may be Redis or IMAP. A silent client may wait for its server. */
static bool read_plaintext(struct connection *connection) {
	struct stream *client = connection->client;
	struct stream *server = connection->server;
	bool ready = server != NULL && connection->server_verified;
	bool silent = client->in.length == 0;
	bool greeted = ready && server->in.length > 0;

	if (stream_fill(client, HTTP_MAX_HEAD) || (ready && stream_fill(server, 1)))
		return true;

	enum opening opening = classify_opening(connection);
	if (opening == OPENING_HTTP ||
	    (silent && !greeted && (client->ended || (ready && server->ended))))
		return http_await_next_request(connection);
	if (opening == OPENING_UNSURE && !greeted)
		return false;
	if (server == NULL || (ready && silent && !greeted))
		return connection_shutdown(connection);
	if (ready)
		return relay_if_allowed(connection, DEFECT_UNREADABLE_TLS);
	connection->respond = on_secured;
	return server_secure(connection);
}

static bool await_client_tls(struct connection *connection) {
	struct error err;
	enum tls_progress progress = tls_handshake(connection->client, &err);

	if (progress == TLS_DONE && tls_protocol(connection->client) == TLS_HTTP2)
		return http2_begin(connection);
	if (progress == TLS_DONE)
		return await_plaintext(connection);
	if (progress == TLS_WAITING && !connection->timed_out)
		return false;
	if (progress == TLS_WAITING)
		connection_report_fault(connection, FAULT_OTHER, "the TLS handshake timed out");
	else
		connection_report_fault(connection, FAULT_TLS,
					"the client did not accept Cordon's certificate");
	connection_close(connection, false);
	return false;
}

static const char *fetch_certificate(void *connection, struct arena *arena) {
	return connection_fetch_pem(connection, arena, REQUEST_CERTIFICATE);
}

/* The client gets the version that its server chose. A failure is for its first request to hear. */
static void on_server_choice(struct connection *connection, UNUSED enum outcome outcome,
			     UNUSED const char *reason, UNUSED int code) {
	connection->offers_http2 = http2_has_server(connection);
	if (connection->offers_http2)
		tls_leaf_prefer_http2(connection->client->tls);
	connection_enter(connection, await_client_tls,
			 connection->proxy->setup->handshake_timeout_ms);
}

static bool terminate(struct connection *connection, const struct hello *hello) {
	struct proxy *proxy = connection->proxy;
	const struct host *name = hello->has_name ? &hello->name : &connection->to.host;
	bool room = proxy->terminated_count < proxy->setup->max_terminated;
	struct error err = {.text = "too many terminated connections"};

	if (!room || !tls_accept(connection->client, name, fetch_certificate, connection, &err)) {
		connection_report_fault(connection, room ? FAULT_TLS : FAULT_OTHER, err.text);
		connection_close(connection, true);
		return false;
	}
	connection->terminated = true;
	proxy->terminated_count++;
	if (hello->speaks_http2) {
		connection->offers_http2 = true;
		connection->respond = on_server_choice;
		return server_secure(connection);
	}
	return connection_enter(connection, await_client_tls, proxy->setup->handshake_timeout_ms);
}

static void on_name_verdict(struct connection *connection, const struct reply *verdict,
			    UNUSED int fd) {
	connection->name_allowed = verdict->outcome == OUTCOME_ALLOWED;
	if (connection->name_allowed)
		opening_begin(connection);
	else
		connection_close(connection, true);
}

/* Behind one allowed address there may be many sites, and the server name picks among them. */
static bool ask_about_name(struct connection *connection, const struct hello *hello) {
	struct request request = {.kind = REQUEST_SERVER_NAME, .flag = hello->name_malformed};

	text_copy(request.text, sizeof(request.text), hello->name.name);
	return connection_ask(connection, request, on_name_verdict);
}

static bool read_first_bytes(struct connection *connection) {
	struct stream *client = connection->client;
	bool must_read = connection->handling.has_rules || connection->handling.tls_only;
	struct hello hello;

	/* Some servers speak first. None of HTTP's does. */
	if (must_read) {
		stream_flush(client);
		stream_fill(connection->server, 1);
		if (connection->server->in.length > 0)
			return relay_if_allowed(connection, DEFECT_NOT_HTTP);
		if ((client->ended && client->in.length == 0) || client->failure != 0 ||
		    connection->server->ended)
			return connection_shutdown(connection);
	} else if (tunnel_pass_greeting(connection)) {
		return true;
	}

	enum hello_result result = hello_parse((const unsigned char *)buffer_text(&client->in),
					       client->in.length, &hello);
	if (result == HELLO_NOT_TLS || (client->ended && client->in.length < 2))
		return connection->handling.has_rules && !connection->handling.tls_only
			       ? connection_enter(connection, read_cleartext, OPENING_TIMEOUT_MS)
			       : relay_if_allowed(connection, DEFECT_NOT_HTTP);
	if (result == HELLO_INCOMPLETE && !client->ended && !connection->timed_out) {
		if (client->in.length > 1 && !uv_is_active((uv_handle_t *)&connection->timer))
			connection_enter(connection, read_first_bytes,
					 connection->proxy->setup->handshake_timeout_ms);
		stream_trim(client);
		return stream_fill(client, MAX_HELLO);
	}
	if (result == HELLO_MALFORMED)
		connection_report_fault(connection, FAULT_REQUEST, "malformed TLS hello");

	if (result != HELLO_COMPLETE) {
		connection_close(connection, true);
		return false;
	}
	if (hello.has_name && !connection->name_allowed &&
	    !text_equal(hello.name.name, connection->to.host.name))
		return ask_about_name(connection, &hello);
	if (connection->handling.terminate && (hello.speaks_http1 || hello.speaks_http2) &&
	    connection->received == 0)
		return terminate(connection, &hello);
	return relay_if_allowed(connection, DEFECT_UNREADABLE_TLS);
}

bool opening_begin(struct connection *connection) {
	if (!route_is_judged(connection->route))
		return tunnel_begin(connection);
	exchange_free(connection);
	return connection_enter(connection, read_first_bytes, 0);
}
