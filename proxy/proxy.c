/* proxy.c: all of a command's connections, and what the parent says about them. */
#include "proxy/proxy.h"

#include "platform/base/fd.h"
#include "proxy/http/check.h"
#include "proxy/listener.h"
#include "proxy/stream.h"

struct proxy *proxy_create(uv_loop_t *loop, const struct proxy_setup *setup,
			   const struct proxy_parent *parent) {
	struct proxy *proxy = xcalloc(1, sizeof(*proxy));

	*proxy = (struct proxy){.loop = loop, .setup = setup, .parent = parent, .spare_fd = -1};
	TAILQ_INIT(&proxy->connections);
	TAILQ_INIT(&proxy->waiting);
	TAILQ_INIT(&proxy->checks);
	TAILQ_INIT(&proxy->ready);
	uv_prepare_init(loop, &proxy->before_sleep);
	proxy->before_sleep.data = proxy;
	return proxy;
}

/* Verdicts come mostly in the order of their requests, so the first usually matches. */
static void take_verdict(struct proxy *proxy, const struct reply *verdict, int fd) {
	struct connection *connection;

	TAILQ_FOREACH (connection, &proxy->waiting, waiting_link) {
		if (connection->id == verdict->id) {
			connection_take_verdict(connection, verdict, fd);
			return;
		}
	}
	fd_close(&fd); /* its client has left meanwhile */
}

static void reset(struct proxy *proxy, uint64_t id) {
	struct connection *connection;

	TAILQ_FOREACH (connection, &proxy->connections, link) {
		if (connection->id == id) {
			connection_close(connection, true);
			return;
		}
	}
}

void proxy_take_reply(struct proxy *proxy, const struct reply *reply, int fd) {
	if (reply->kind == REPLY_VERDICT)
		take_verdict(proxy, reply, fd);
	else if (reply->kind == REPLY_CHECK)
		request_check_take_verdict(proxy, reply);
	else if (reply->kind == ORDER_LISTEN)
		listener_add(proxy, reply, fd);
	else if (reply->kind == ORDER_SERVE)
		listener_serve_published(proxy, reply->port, fd);
	else if (reply->kind == ORDER_RESET)
		reset(proxy, reply->id);
	else if (reply->kind == ORDER_REPORT)
		proxy_report_progress(proxy);
}

void proxy_report_progress(struct proxy *proxy) {
	struct connection *connection;

	TAILQ_FOREACH (connection, &proxy->connections, link) {
		uint64_t bytes = connection->sent + connection->received;

		if (connection->server != NULL && bytes != connection->reported_bytes)
			proxy->parent->tell(&(struct request){connection->id, connection->sent,
							      connection->received,
							      REQUEST_PROGRESS});
		connection->reported_bytes = bytes;
	}
}

static bool is_sending(const struct connection *connection) {
	bool published = connection->route == ROUTE_PUBLISHED;
	const struct stream *inner = published ? connection->server : connection->client;
	const struct stream *outer = published ? connection->client : connection->server;

	if (inner == NULL || inner->failure != 0)
		return false;
	if (outer != NULL && outer->shut)
		return false;
	return !inner->ended || inner->in.length > 0 ||
	       connection->backlogs[published ? TO_CLIENT : TO_SERVER].size > 0 ||
	       (outer != NULL && outer->out.length > 0);
}

bool proxy_is_sending(const struct proxy *proxy, uint64_t *sent) {
	const struct connection *each;
	bool sending = false;

	*sent = 0;
	TAILQ_FOREACH (each, &proxy->connections, link) {
		*sent += each->route == ROUTE_PUBLISHED ? each->received : each->sent;
		sending |= is_sending(each);
	}
	return sending || listeners_have_clients(proxy);
}

static void release(uv_handle_t *handle) {
	free(handle->data);
}

void proxy_destroy(struct proxy *proxy) {
	while (!TAILQ_EMPTY(&proxy->connections))
		connection_close(TAILQ_FIRST(&proxy->connections), false);
	listeners_close(proxy);
	if (proxy->spare_pipe[1] > 0) {
		close(proxy->spare_pipe[0]);
		close(proxy->spare_pipe[1]);
	}
	uv_close((uv_handle_t *)&proxy->before_sleep, release);
}
