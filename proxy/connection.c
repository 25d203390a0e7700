/* connection.c: one client of the proxy, passing from stage to stage. */
#include "proxy/connection.h"

enum { LINGER_TIMEOUT_MS = 2000 };

struct connection *connection_create(struct proxy *proxy, int fd) {
	struct connection *connection = xcalloc(1, sizeof(*connection));

	connection->client = stream_open(proxy->loop, fd, connection_run, connection);
	if (connection->client == NULL) {
		free(connection);
		return NULL;
	}
	connection->client->readable = true;
	connection->proxy = proxy;
	uv_timer_init(proxy->loop, &connection->timer);
	connection->timer.data = connection;
	TAILQ_INSERT_TAIL(&proxy->connections, connection, link);
	proxy->connection_count++;
	return connection;
}

void connection_run(void *context) {
	struct connection *connection = context;

	if (connection->dial != NULL && connection->client->gone)
		connection_close(connection, true);
	while (connection->stage != NULL && connection->stage(connection))
		continue;
	stream_watch(connection->client);
	stream_watch(connection->server);
}

void connection_report(struct connection *connection, enum proxy_event event, const char *reason,
		       const char *detail) {
	const struct proxy_config *config = connection->proxy->config;

	if (event == PROXY_OPENED || event == PROXY_CLOSED)
		connection->reported_open = event == PROXY_OPENED;
	if (!connection->unjudged)
		config->report(config->context, event, &connection->request, reason, detail);
}

void connection_drop_server(struct connection *connection) {
	stream_close(&connection->server, false);
	connection->server_verified = false;
	if (connection->reported_open)
		connection_report(connection, PROXY_CLOSED, NULL, NULL);
}

static void release(uv_handle_t *handle) {
	free(handle->data);
}

void connection_close(struct connection *connection, bool reset) {
	struct proxy *proxy = connection->proxy;

	if (connection->client == NULL)
		return;
	connection->stage = NULL;
	if (connection->ticket != 0)
		proxy->config->finish_connect(proxy->config->context, connection->ticket,
					      ECONNRESET);
	dial_cancel(connection);
	exchange_free(connection);
	tunnel_free(connection);
	stream_close(&connection->client, reset);
	stream_close(&connection->server, reset);
	connection_drop_server(connection);
	TAILQ_REMOVE(&proxy->connections, connection, link);
	proxy->connection_count--;
	proxy->terminated_count -= connection->terminated;
	uv_close((uv_handle_t *)&connection->timer, release);
}

static void on_timeout(uv_timer_t *timer) {
	struct connection *connection = timer->data;

	connection->timed_out = true;
	connection_run(connection);
}

bool connection_enter(struct connection *connection, stage *next, uint64_t timeout_ms) {
	connection->stage = next;
	connection->timed_out = false;
	if (timeout_ms > 0)
		uv_timer_start(&connection->timer, on_timeout, timeout_ms, 0);
	else
		uv_timer_stop(&connection->timer);
	return true;
}

bool connection_read_more(struct connection *connection, size_t limit) {
	struct stream *client = connection->client;

	if (client->ended || connection->timed_out || client->in.length >= limit)
		return connection_shutdown(connection);
	bool wrote = stream_flush(client);
	return stream_fill(client, limit) || wrote;
}

/* Closing with input unread would reset the connection, and could cost the client our answer. */
static bool drain(struct connection *connection) {
	struct stream *client = connection->client;

	if (client->ended || connection->timed_out) {
		connection_close(connection, false);
		return false;
	}
	buffer_consume(&client->in, client->in.length);
	return stream_fill(client, STREAM_BATCH);
}

static bool finish_sending(struct connection *connection) {
	if (connection->client->shut || connection->timed_out)
		return connection_enter(connection, drain, LINGER_TIMEOUT_MS);
	return stream_finish(connection->client);
}

bool connection_shutdown(struct connection *connection) {
	connection_drop_server(connection);
	return connection_enter(connection, finish_sending, IDLE_TIMEOUT_MS);
}

/* No timeout here: the answer may be a person's. */
static bool await_decision(struct connection *connection) {
	const struct proxy_config *config = connection->proxy->config;

	if (connection->client->gone || connection->client->failure != 0) {
		connection_close(connection, true);
		return false;
	}
	connection->decision = config->decide(config->context, &connection->request);
	if (connection->decision.verdict == PROXY_WAIT)
		return stream_fill(connection->client, 1);
	if (connection->decision.verdict == PROXY_REFUSE) {
		connection_drop_server(connection);
		connection_report(connection, PROXY_REFUSED, connection->decision.reason, NULL);
		connection->answer(connection, OUTCOME_REFUSED, connection->decision.reason,
				   ECONNREFUSED);
	} else if (connection->server != NULL) {
		connection->answer(connection, OUTCOME_CONNECTED, NULL, 0);
	} else {
		dial_begin(connection);
	}
	return true;
}

bool connection_open(struct connection *connection, connection_reply *tell) {
	connection->answer = tell;
	if (connection->server == NULL) {
		connection->request.id = ++connection->proxy->last_id;
		connection->request.sent = connection->request.received = 0;
	}
	return connection->unjudged ? dial_begin(connection)
				    : connection_enter(connection, await_decision, 0);
}
