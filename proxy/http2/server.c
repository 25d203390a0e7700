/*
 * server.c: a server that speaks HTTP/2.
 *
 * Its socket moves to a connection of its own, which has no client and lasts while anyone uses it.
 */
#include "proxy/http2/server.h"

#include "proxy/http2/bridge.h"
#include "proxy/server.h"
#include "proxy/stream.h"

static struct http2_session *session_behind(const struct stream *stream) {
	const struct bridge *bridge = stream != NULL ? stream->far : NULL;

	return bridge != NULL ? bridge->session : NULL;
}

/* The client hears what it would have heard without us, and so opens one new connection. */
static void send_client_away(struct http2_session *session) {
	struct http2_session *client = session->partner;

	if (client == NULL)
		return;
	nghttp2_submit_goaway(client->frames, 0,
			      nghttp2_session_get_last_proc_stream_id(client->frames),
			      NGHTTP2_NO_ERROR, NULL, 0);
	connection_run_soon(client->connection);
	session->partner = client->partner = NULL;
}

static void abandon_idle_bridges(struct http2_session *session) {
	for (struct bridge *each = TAILQ_FIRST(&session->bridges), *next; each != NULL;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		if (each->id == 0)
			bridge_abandon(each);
	}
}

static bool carry(struct connection *carrier) {
	struct http2_session *session = carrier->http2;
	bool changed = http2_session_step(session);
	bool over = http2_session_is_over(session);

	if (over || session->leaving) {
		send_client_away(session);
		abandon_idle_bridges(session);
	}
	if (!over && (session->partner != NULL || !TAILQ_EMPTY(&session->bridges)))
		return changed;
	http2_session_end(session);
	stream_finish(carrier->server);
	connection_close(carrier, false);
	return false;
}

static bool await_carrier(struct connection *lane) {
	const struct http2_session *session = session_behind(lane->server);

	return (session == NULL || session->connection->on_verdict == NULL) &&
	       server_use_if_allowed(lane);
}

/* The lanes run at once, while the verdict is fresh. After any other, each asks for its own. */
static void on_verdict(struct connection *carrier, const struct reply *verdict, UNUSED int fd) {
	if (verdict->outcome == OUTCOME_ALLOWED)
		server_confirm(carrier, verdict);
	for (struct bridge *each = TAILQ_FIRST(&carrier->http2->bridges), *next; each != NULL;
	     each = next) {
		next = TAILQ_NEXT(each, link);
		if (bridge_connection(each)->phase == await_carrier)
			connection_run(bridge_connection(each));
	}
}

bool http2_confirm_together(struct connection *lane) {
	const struct http2_session *session = session_behind(lane->server);

	if (session == NULL || !lane->forked || lane->judged_at == 0)
		return false;

	struct connection *carrier = session->connection;
	if (carrier->on_verdict == NULL) {
		connection_ask(carrier, (struct request){.kind = REQUEST_CONFIRM}, on_verdict);
		connection_enter(carrier, carry, 0); /* its other streams go on meanwhile */
	}
	return connection_enter(lane, await_carrier, 0);
}

static void attach(struct connection *connection, struct http2_session *session) {
	connection->server = stream_open_memory(connection->proxy->loop, connection);
	connection->server_verified = true;
	bridge_open(session, connection->server);
}

static void pair(struct http2_session *client, struct http2_session *server) {
	if (client != NULL && client->partner == NULL) {
		client->partner = server;
		server->partner = client;
	}
}

bool http2_adopt_server(struct connection *connection) {
	struct connection *carrier = connection_fork(connection);

	if (carrier == NULL)
		return false;
	connection_move_server(connection, carrier);
	carrier->client->ended = true;
	carrier->http2 = http2_session_open(carrier, NULL);
	connection_enter(carrier, carry, 0);
	connection_run_soon(carrier);
	attach(connection, carrier->http2);
	pair(session_behind(connection->client), carrier->http2);
	return true;
}

bool http2_has_server(const struct connection *connection) {
	return session_behind(connection->server) != NULL;
}

void http2_share_server(struct connection *lane) {
	const struct http2_session *client = session_behind(lane->client);

	if (lane->server != NULL || client == NULL || client->partner == NULL)
		return;
	connection_share(client->partner->connection, lane, SHARE_SERVER);
	attach(lane, client->partner);
}

void http2_pass_server_to_lanes(struct connection *connection) {
	struct http2_session *server = session_behind(connection->server);

	if (server == NULL)
		return;
	pair(connection->http2, server);
	connection_drop_server(connection);
}
