/* tunnel.c: relaying bytes both ways. */
#include "proxy/tunnel.h"

#include <string.h>
#include <unistd.h>

#include "platform/base/fd.h"
#include "platform/pipe.h"
#include "proxy/connection.h"
#include "proxy/http/exchange.h"
#include "proxy/stream.h"
#include "proxy/tls/session.h"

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
static bool has_failed(const struct stream *from, const struct backlog *backlog,
		       const struct stream *to) {
	return from->failure != 0 &&
	       (to->shut || from->in.length + backlog->size + to->out.length == 0);
}

static bool close_if_done(struct connection *connection) {
	struct stream *client = connection->client;
	struct stream *server = connection->server;
	bool broken = has_failed(client, &connection->backlogs[TO_SERVER], server) ||
		      has_failed(server, &connection->backlogs[TO_CLIENT], client);

	if (!broken && !(client->shut && server->shut))
		return false;
	if (!broken && !client->ended) /* it may have much of the answer yet to read */
		return connection_shutdown(connection);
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

bool tunnel_begin(struct connection *connection) {
	exchange_free(connection);
	return connection_enter(connection, relay, 0);
}

bool tunnel_pass_greeting(struct connection *connection) {
	pass_all(connection, TO_CLIENT);
	return close_if_done(connection);
}
