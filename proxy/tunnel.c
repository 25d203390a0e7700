/* tunnel.c: relaying bytes both ways, once the client's first ones have been looked at. */
#include <string.h>
#include <unistd.h>

#include "platform/base/text.h"
#include "platform/pipe.h"
#include "proxy/connection.h"
#include "proxy/tls/hello.h"

/* Past 64 MiB of pipes, the kernel shrinks every new pipe of this user's, in any program. */
enum { PIPE_SIZE = 256 * 1024, MAX_PIPES = 8 };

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
	if (fresh[1] >= proxy->fd_ceiling) {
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

static bool await_client_tls(struct connection *connection) {
	struct error err;
	enum tls_progress progress = tls_handshake(connection->client, &err);

	if (progress == TLS_DONE)
		return http_begin_terminated(connection);
	if (progress == TLS_WAITING && !connection->timed_out)
		return false;
	connection_report(connection, PROXY_FAILED,
			  progress == TLS_WAITING
				  ? "the TLS handshake timed out"
				  : "the client did not accept Cordon's certificate",
			  NULL);
	connection_close(connection, false);
	return false;
}

static bool terminate(struct connection *connection, const struct hello *hello) {
	struct proxy *proxy = connection->proxy;
	struct error err = {.text = "too many terminated connections"};

	if (proxy->terminated_count >= proxy->config->max_terminated ||
	    !tls_accept(connection->client, proxy->config->authority,
			hello->has_name ? &hello->name : &connection->request.host, &err)) {
		connection_report(connection, PROXY_FAILED, err.text, NULL);
		connection_close(connection, true);
		return false;
	}
	connection->terminated = true;
	proxy->terminated_count++;
	return connection_enter(connection, await_client_tls, proxy->config->handshake_timeout_ms);
}

/* Behind one allowed address there may be many sites, and the server name picks among them. */
static int judge_server_name(struct connection *connection, const struct hello *hello) {
	const struct proxy_config *config = connection->proxy->config;
	struct proxy_request named = connection->request;

	if (!hello->has_name || text_equal(hello->name.name, named.host.name))
		return PROXY_ACCEPT;
	named.host = hello->name;
	named.malformed = hello->name_malformed;
	named.id = 0;

	struct proxy_decision decision = config->decide(config->context, &named);
	if (decision.verdict == PROXY_REFUSE)
		config->report(config->context, PROXY_REFUSED, &named, decision.reason, NULL);
	return decision.verdict;
}

static bool read_first_bytes(struct connection *connection) {
	struct stream *client = connection->client;
	struct hello hello;

	pass_all(connection, TO_CLIENT); /* some servers speak first */
	if (close_if_done(connection))
		return true;

	enum hello_result result = hello_parse((const unsigned char *)buffer_text(&client->in),
					       client->in.length, &hello);
	if (result == HELLO_NOT_TLS || (client->ended && client->in.length < 2))
		return tunnel_begin_opaque(connection);
	if (result == HELLO_INCOMPLETE && !client->ended && !connection->timed_out) {
		if (client->in.length > 1 && !uv_is_active((uv_handle_t *)&connection->timer))
			connection_enter(connection, read_first_bytes,
					 connection->proxy->config->handshake_timeout_ms);
		return stream_fill(client, MAX_HELLO);
	}
	if (result == HELLO_MALFORMED)
		connection_report(connection, PROXY_REQUEST_REFUSED, "malformed TLS hello", NULL);

	connection->decision.verdict =
		result == HELLO_COMPLETE ? judge_server_name(connection, &hello) : PROXY_REFUSE;
	if (connection->decision.verdict == PROXY_REFUSE)
		connection_close(connection, true);
	if (connection->decision.verdict != PROXY_ACCEPT)
		return false;
	if (connection->decision.terminate && hello.speaks_http1 &&
	    connection->request.received == 0)
		return terminate(connection, &hello);
	return tunnel_begin_opaque(connection);
}

bool tunnel_begin(struct connection *connection) {
	exchange_free(connection);
	return connection_enter(connection, connection->unjudged ? relay : read_first_bytes, 0);
}
