/* connection.c: one client of the proxy, passing from phase to phase. */
#include "proxy/connection.h"

#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "proxy/http/exchange.h"
#include "proxy/http2/session.h"
#include "proxy/inject/fetch.h"
#include "proxy/stream.h"
#include "proxy/tunnel.h"

enum { LINGER_TIMEOUT_MS = 2000 };

static struct connection *add_to_proxy(struct proxy *proxy, struct connection *connection) {
	connection->proxy = proxy;
	uv_timer_init(proxy->loop, &connection->timer);
	connection->timer.data = connection;
	TAILQ_INSERT_TAIL(&proxy->connections, connection, link);
	proxy->connection_count++;
	return connection;
}

struct connection *connection_create(struct proxy *proxy, int fd) {
	struct connection *connection = xcalloc(1, sizeof(*connection));

	connection->client = stream_open(proxy->loop, fd, connection_run, connection);
	if (connection->client == NULL) {
		free(connection);
		return NULL;
	}
	connection->client->readable = true;
	return add_to_proxy(proxy, connection);
}

struct connection *connection_fork(struct connection *original) {
	struct proxy *proxy = original->proxy;

	if (proxy->connection_count >= MAX_CONNECTIONS)
		return NULL;

	struct connection *connection = xcalloc(1, sizeof(*connection));
	*connection = (struct connection){.client = stream_open_memory(proxy->loop, connection),
					  .id = ++proxy->last_id,
					  .forked = true,
					  .terminated = true,
					  .offers_http2 = original->offers_http2};
	connection_share(original, add_to_proxy(proxy, connection), SHARE_DESTINATION);
	return connection;
}

void connection_share(const struct connection *from, struct connection *to, enum share share) {
	to->to = from->to;
	to->route = from->route;
	to->via_upstream = from->via_upstream;
	to->name_allowed = from->name_allowed;
	to->proxy->parent->tell(
		&(struct request){to->id, from->id, .kind = REQUEST_SHARE, .number = share});
}

void connection_move_server(struct connection *from, struct connection *to) {
	connection_share(from, to, SHARE_HAND_OVER);
	to->server = from->server;
	to->server->owner = to;
	to->server->bytes_read = &to->received;
	to->server->bytes_written = &to->sent;
	to->server_verified = from->server_verified;
	from->server = NULL;
	from->server_verified = false;
}

void connection_run(void *context) {
	struct connection *connection = context;

	while (connection->phase != NULL && connection->phase(connection))
		continue;
	stream_watch(connection->client);
	stream_watch(connection->server);
}

static void leave_ready_queue(struct connection *connection) {
	if (connection->ready)
		TAILQ_REMOVE(&connection->proxy->ready, connection, ready_link);
	connection->ready = false;
}

static void run_ready(uv_prepare_t *handle) {
	struct proxy *proxy = handle->data;

	for (struct connection *next; (next = TAILQ_FIRST(&proxy->ready)) != NULL;) {
		leave_ready_queue(next);
		connection_run(next);
	}
	uv_prepare_stop(handle);
}

void connection_run_soon(struct connection *connection) {
	if (connection->ready || connection->phase == NULL)
		return;
	connection->ready = true;
	TAILQ_INSERT_TAIL(&connection->proxy->ready, connection, ready_link);
	uv_prepare_start(&connection->proxy->before_sleep, run_ready);
}

/* No timeout here: the answer may be a person's. */
static bool await_verdict(struct connection *connection) {
	if (connection->client->gone || connection->client->failure != 0)
		connection_close(connection, true);
	return false;
}

bool connection_ask(struct connection *connection, struct request request,
		    verdict_handler *handler) {
	struct proxy *proxy = connection->proxy;

	if (connection->id == 0)
		connection->id = ++proxy->last_id;
	request.id = connection->id;
	proxy->parent->tell(&request);
	connection->on_verdict = handler;
	TAILQ_INSERT_TAIL(&proxy->waiting, connection, waiting_link);
	return connection_enter(connection, await_verdict, 0);
}

static verdict_handler *stop_waiting(struct connection *connection) {
	verdict_handler *handler = connection->on_verdict;

	if (handler != NULL)
		TAILQ_REMOVE(&connection->proxy->waiting, connection, waiting_link);
	connection->on_verdict = NULL;
	return handler;
}

void connection_take_verdict(struct connection *connection, const struct reply *verdict, int fd) {
	stop_waiting(connection)(connection, verdict, fd);
	connection_run(connection);
}

int connection_fetch_file(const struct connection *connection, enum request_kind kind) {
	int fd;

	connection->proxy->parent->call(&(struct request){connection->id, .kind = kind}, &fd);
	return fd;
}

const char *connection_fetch_pem(const struct connection *connection, struct arena *arena,
				 enum request_kind kind) {
	auto_close int file = connection_fetch_file(connection, kind);
	const char *pem;

	return file >= 0 && codec_unpack(arena, file, code_pem, &pem) ? pem : NULL;
}

void connection_report_fault(const struct connection *connection, enum fault fault,
			     const char *reason) {
	struct request request = {connection->id, .kind = REQUEST_FAULT, .number = fault};

	text_copy(request.text, sizeof(request.text), reason);
	connection->proxy->parent->tell(&request);
}

void connection_resume_client(struct connection *connection, int code) {
	if (connection->ticket != 0)
		connection->proxy->parent->tell(&(struct request){.kind = REQUEST_RESUME,
								  .number = connection->ticket,
								  .port = (uint16_t)code});
	connection->ticket = 0;
}

static void report_close(const struct connection *connection, bool client_too) {
	connection->proxy->parent->tell(&(struct request){connection->id, connection->sent,
							  connection->received, REQUEST_CLOSE,
							  .flag = client_too});
}

void connection_drop_server(struct connection *connection) {
	if (connection->server == NULL)
		return;
	stream_close(&connection->server, false);
	connection->server_verified = false;
	report_close(connection, false);
}

static void release(uv_handle_t *handle) {
	free(handle->data);
}

void connection_close(struct connection *connection, bool reset) {
	struct proxy *proxy = connection->proxy;

	if (connection->client == NULL)
		return;
	connection->phase = NULL;
	leave_ready_queue(connection);
	stop_waiting(connection);
	http2_session_free(&connection->http2);
	connection_resume_client(connection, ECONNRESET);
	exchange_free(connection);
	fetched_secrets_free(&connection->secrets);
	tunnel_free(connection);
	stream_close(&connection->client, reset);
	stream_close(&connection->server, reset);
	if (connection->id != 0)
		report_close(connection, true);
	TAILQ_REMOVE(&proxy->connections, connection, link);
	proxy->connection_count--;
	proxy->terminated_count -= connection->terminated && !connection->forked;
	uv_close((uv_handle_t *)&connection->timer, release);
}

static void on_timeout(uv_timer_t *timer) {
	struct connection *connection = timer->data;

	connection->timed_out = true;
	connection_run(connection);
}

bool connection_enter(struct connection *connection, phase *next, uint64_t timeout_ms) {
	connection->phase = next;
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
