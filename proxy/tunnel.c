/* tunnel.c: relaying bytes both ways, once the client's first ones have been looked at. */
#include "proxy/tunnel.h"

#include <string.h>
#include <unistd.h>

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/pipe.h"
#include "proxy/connection.h"
#include "proxy/http/exchange.h"
#include "proxy/http/forward.h"
#include "proxy/http2/client.h"
#include "proxy/http2/server.h"
#include "proxy/server.h"
#include "proxy/stream.h"
#include "proxy/tls/hello.h"
#include "proxy/tls/session.h"

/* Past 64 MiB of pipes, the kernel shrinks every new pipe of this user's, in any program. */
enum { PIPE_SIZE = 256 * 1024, MAX_PIPES = 8 };
enum { SILENCE_MS = 100 };	    /* after which the server is given a chance to speak */
enum { OPENING_TIMEOUT_MS = 2000 }; /* for the rest of a first line that may be a request's */

static void close_pipe(struct proxy *proxy, const int pipe[2]) {
	close(pipe[0]);
	close(pipe[1]);
	proxy->pipe_count--;
}

void tunnel_free(struct connection *connection) {
	for (size_t i = 0; i < COUNT(connection->backlogs); i++) {
		struct backlog *backlog = &connection->backlogs[i];

		if (backlog->size > 0)
			close_pipe(connection->proxy, backlog->pipe);
		backlog->size = 0;
	}
}

/* All tunnels splice through one pipe. Only one whose peer is slow keeps a pipe to itself. */
static bool have_spare_pipe(struct proxy *proxy) {
	int fresh[2];

	if (proxy->spare_pipe[1] > 0)
		return true;
	if (proxy->pipe_count == MAX_PIPES || !pipe_open_sized(fresh, PIPE_SIZE))
		return false;
	proxy->pipe_count++;
	if (fd_is_scarce(fresh[1])) {
		close_pipe(proxy, fresh);
		return false;
	}

	memcpy(proxy->spare_pipe, fresh, sizeof(fresh));
	return true;
}

static bool splice_out(struct proxy *proxy, struct backlog *backlog, struct stream *to) {
	if (!to->writable) {
		to->wanted |= UV_WRITABLE;
		return false;
	}
	ssize_t size = pipe_splice(backlog->pipe[0], to->fd, backlog->size);
	if (!stream_note_write(to, size))
		return false;
	backlog->size = size > 0 ? backlog->size - (size_t)size : 0;
	if (size > 0 && backlog->size == 0 && proxy->spare_pipe[1] == 0)
		memcpy(proxy->spare_pipe, backlog->pipe, sizeof(backlog->pipe));
	else if (backlog->size == 0)
		close_pipe(proxy, backlog->pipe);
	return true;
}

static bool splice_in(struct proxy *proxy, struct stream *from, struct backlog *backlog) {
	ssize_t size = pipe_splice(from->fd, proxy->spare_pipe[1], PIPE_SIZE);
	bool changed = stream_note_read(from, size);

	if (size > 0) {
		*backlog = (struct backlog){{proxy->spare_pipe[0], proxy->spare_pipe[1]},
					    (size_t)size};
		proxy->spare_pipe[0] = proxy->spare_pipe[1] = 0;
	}
	return changed;
}

/* Takes one step in one direction. */
static bool pass_on(struct connection *connection, enum direction direction) {
	struct stream *from = direction == TO_SERVER ? connection->client : connection->server;
	struct stream *to = direction == TO_SERVER ? connection->server : connection->client;
	struct backlog *backlog = &connection->backlogs[direction];

	if (backlog->size > 0)
		return splice_out(connection->proxy, backlog, to);
	if (to->out.length > 0)
		return stream_flush(to);
	if (to->shut)
		return false;
	if (from->in.length > 0) {
		stream_send(to, from->in.data, from->in.length);
		buffer_consume(&from->in, from->in.length);
		return true;
	}
	if (from->ended)
		return from->failure == 0 && stream_finish(to);
	if (from->readable && from->tls == NULL && to->tls == NULL &&
	    have_spare_pipe(connection->proxy))
		return splice_in(connection->proxy, from, backlog);
	return stream_fill(from, STREAM_BATCH);
}

static bool pass_all(struct connection *connection, enum direction direction) {
	bool changed = false;

	while (pass_on(connection, direction))
		changed = true;
	return changed;
}

/* Whether a stream has failed, and what it sent before that has been passed on. */
static bool is_spent(const struct stream *from, const struct backlog *backlog,
		     const struct stream *to) {
	return from->failure != 0 &&
	       (to->shut || from->in.length + backlog->size + to->out.length == 0);
}

static bool close_if_done(struct connection *connection) {
	struct stream *client = connection->client;
	struct stream *server = connection->server;
	bool broken = is_spent(client, &connection->backlogs[TO_SERVER], server) ||
		      is_spent(server, &connection->backlogs[TO_CLIENT], client);

	if (!broken && !(client->shut && server->shut))
		return false;
	if (!broken && !client->ended)
		return connection_shutdown(
			connection); /* it may have much of the answer yet to read */
	connection_close(connection, broken);
	return true;
}

static bool relay(struct connection *connection) {
	pass_all(connection, TO_SERVER);
	pass_all(connection, TO_CLIENT);
	if (close_if_done(connection))
		return true;
	if (connection->server->tls == NULL) {
		stream_trim(connection->client);
		stream_trim(connection->server);
	}
	return false;
}

bool tunnel_begin_opaque(struct connection *connection) {
	exchange_free(connection);
	return connection_enter(connection, relay, 0);
}

static bool await_leave(struct connection *connection) {
	enum check_state state = connection->exchange->check.state;

	if (state == CHECK_ALLOWED)
		return tunnel_begin_opaque(connection);
	if (state != CHECK_WAITING || connection->client->gone)
		connection_close(connection, true);
	return false;
}

/* For a tunnel whose requests cannot be read. */
static bool relay_if_allowed(struct connection *connection, enum request_defect defect) {
	if (connection->tls_only) {
		connection_report_fault(connection, FAULT_REQUEST, REASON_OPAQUE);
		connection_close(connection, true);
		return false;
	}
	if (!connection->has_rules)
		return tunnel_begin_opaque(connection);

	struct exchange *exchange = connection->exchange = xcalloc(1, sizeof(*exchange));
	request_check_tunnel(&exchange->check, connection, &exchange->arena, defect);
	return connection_enter(connection, await_leave, 0);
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

static bool read_first_words(struct connection *connection);

/* After a failure, an HTTP client must still get its 502. */
static void on_secured(struct connection *connection, UNUSED enum outcome outcome,
		       UNUSED const char *reason, UNUSED int code) {
	connection_enter(connection, read_first_words,
			 connection->server == NULL || connection->client->in.length > 0
				 ? OPENING_TIMEOUT_MS
				 : IDLE_TIMEOUT_MS);
}

/* Inside terminated TLS there may be Redis or IMAP. A silent client may wait for its server. */
static bool read_first_words(struct connection *connection) {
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
		return connection_enter(connection, read_first_words, SILENCE_MS);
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

static const char *fetch_certificate(void *context, struct arena *arena) {
	const struct connection *connection = context;
	auto_close int file = -1;
	const char *pem;

	connection->proxy->parent->call(
		&(struct request){connection->id, .kind = REQUEST_CERTIFICATE}, &file);
	return file >= 0 && codec_unpack(arena, file, code_pem, &pem) ? pem : NULL;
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
		tunnel_begin(connection);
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
	bool must_read = connection->has_rules || connection->tls_only;
	struct hello hello;

	/* Some servers speak first. None of HTTP's does. */
	if (must_read) {
		stream_flush(client);
		stream_fill(connection->server, 1);
		if (connection->server->in.length > 0)
			return relay_if_allowed(connection, DEFECT_NOT_HTTP);
		if ((client->ended && client->in.length == 0) || connection->server->ended)
			return connection_shutdown(connection);
	} else {
		pass_all(connection, TO_CLIENT);
	}
	if (close_if_done(connection))
		return true;

	enum hello_result result = hello_parse((const unsigned char *)buffer_text(&client->in),
					       client->in.length, &hello);
	if (result == HELLO_NOT_TLS || (client->ended && client->in.length < 2))
		return connection->has_rules && !connection->tls_only
			       ? connection_enter(connection, read_cleartext, OPENING_TIMEOUT_MS)
			       : relay_if_allowed(connection, DEFECT_NOT_HTTP);
	if (result == HELLO_INCOMPLETE && !client->ended && !connection->timed_out) {
		if (client->in.length > 1 && !uv_is_active((uv_handle_t *)&connection->timer))
			connection_enter(connection, read_first_bytes,
					 connection->proxy->setup->handshake_timeout_ms);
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
	if (connection->may_terminate && (hello.speaks_http1 || hello.speaks_http2) &&
	    connection->received == 0)
		return terminate(connection, &hello);
	return relay_if_allowed(connection, DEFECT_UNREADABLE_TLS);
}

bool tunnel_begin(struct connection *connection) {
	exchange_free(connection);
	return connection_enter(connection,
				connection->route > ROUTE_PLAIN_HTTP ? relay : read_first_bytes, 0);
}
