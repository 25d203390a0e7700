/*
 * client.c: a client that speaks HTTP/2.
 *
 * Each stream gets a lane: a connection of its own, to which it looks like a client that speaks
 * HTTP/1.1. A lane whose exchange went well serves a later stream, with the server that it has.
 */
#include "proxy/http2/client.h"

#include "proxy/http/forward.h"
#include "proxy/http2/bridge.h"
#include "proxy/http2/server.h"
#include "proxy/stream.h"

enum { MAX_BUSY_LANES = 1024 }; /* for all clients together */

static struct bridge *open_lane(struct http2_session *session) {
	struct connection *connection = session->connection;
	struct connection *lane = connection_fork(connection);

	if (lane == NULL)
		return NULL;
	if (connection->server != NULL) /* it speaks HTTP/1.1, so it serves one lane only */
		connection_move_server(connection, lane);
	http_await_next_request(lane);
	return bridge_open(session, lane->client);
}

static struct bridge *accept_stream(struct http2_session *session) {
	struct bridge *bridge = NULL;

	if (bridges_busy() < MAX_BUSY_LANES) {
		TAILQ_FOREACH (bridge, &session->bridges, link)
			if (bridge_is_idle(bridge))
				return bridge;
		bridge = open_lane(session);
	}
	if (bridge == NULL)
		connection_report_fault(session->connection, FAULT_REQUEST,
					"over 1,024 HTTP/2 streams are open");
	return bridge;
}

static bool has_streams(const struct http2_session *session) {
	const struct bridge *bridge;

	TAILQ_FOREACH (bridge, &session->bridges, link)
		if (bridge->id != 0)
			return true;
	return false;
}

static bool serve(struct connection *connection) {
	struct http2_session *session = connection->http2;
	bool changed = http2_session_step(session);

	/* The server that the handshake reached, while no lane has taken it. */
	if (connection->server != NULL) {
		stream_fill(connection->server, 1);
		if (connection->server->ended || connection->server->in.length > 0)
			connection_drop_server(connection);
	}
	if (connection->timed_out && (session->used || has_streams(session))) {
		session->used = false;
		return connection_enter(connection, serve, IDLE_TIMEOUT_MS);
	}
	if (!connection->timed_out && !http2_session_is_over(session))
		return changed;
	http2_session_end(session);
	http2_session_free(&connection->http2);
	return connection_shutdown(connection);
}

bool http2_begin(struct connection *connection) {
	connection->offers_http2 = true;
	connection->http2 = http2_session_open(connection, accept_stream);
	http2_pass_server_to_lanes(connection);
	return connection_enter(connection, serve, IDLE_TIMEOUT_MS);
}
