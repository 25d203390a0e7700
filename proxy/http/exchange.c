/* exchange.c: relaying one request and its response, each with fresh framing. */
#include "proxy/http/exchange.h"

#include <strings.h>

#include "platform/base/text.h"
#include "proxy/http/forward.h"
#include "proxy/inject/fetch.h"
#include "proxy/server.h"
#include "proxy/stream.h"
#include "proxy/tls/session.h"
#include "proxy/tunnel.h"

void exchange_free(struct connection *connection) {
	struct exchange *exchange = connection->exchange;

	if (exchange == NULL)
		return;
	connection->exchange = NULL;
	request_check_end(&exchange->check);
	rewrite_free(exchange->rewrite);
	buffer_free(&exchange->request_body.trailers);
	buffer_free(&exchange->response_body.trailers);
	arena_free(&exchange->arena);
	free(exchange);
}

static void send_content(struct stream *to, const struct http_body *body, const char *bytes,
			 size_t size) {
	if (size == 0)
		return;
	if (body->framing == BODY_CHUNKED)
		buffer_printf(&to->out, "%zx\r\n", size);
	stream_send(to, bytes, size);
	if (body->framing == BODY_CHUNKED)
		buffer_add_text(&to->out, "\r\n");
}

static void send_end(struct stream *to, const struct http_body *body) {
	if (body->framing == BODY_CHUNKED)
		buffer_printf(&to->out, "0\r\n%s\r\n", buffer_text(&body->trailers));
}

/* HTTP/1.1 keeps a connection unless told otherwise, and HTTP/1.0 only when told. */
static void state_persistence(struct arena *arena, struct http_head *head, bool keep,
			      int minor_version) {
	if (!keep || minor_version == 0)
		http_add(arena, head, "Connection", keep ? "keep-alive" : "close");
}

/* Once a response has begun, only a reset can tell the client that it is not whole. */
static bool give_up(struct connection *connection, int status, const char *why) {
	if (!connection->exchange->responding)
		return http_reject(connection, status, why);
	stream_flush(connection->client);
	connection_close(connection, true);
	return true;
}

static bool refuse(struct connection *connection, const char *why) {
	connection_report_fault(connection, FAULT_REQUEST, why);
	return give_up(connection, 403, why);
}

/* Whether the request's body can never be completed. Then the client has been answered. */
static bool request_broke(struct connection *connection) {
	const struct http_body *body = &connection->exchange->request_body;

	if (!body->malformed && (body->done || !connection->client->ended))
		return false;
	return give_up(connection, 400, "malformed or unfinished body");
}

static bool pass_request(struct connection *connection, bool *starved) {
	auto_buffer struct buffer swapped = {0};
	struct exchange *exchange = connection->exchange;
	struct http_body *body = &exchange->request_body;
	struct buffer *in = &connection->client->in;
	struct stream *server = connection->server;
	size_t size = 0;

	if (exchange->request_sent || server->shut || server->out.length >= STREAM_BATCH)
		return false;
	if (exchange->spooled) {
		exchange->request_sent = !rewrite_replay(exchange->rewrite, &swapped);
	} else {
		size = http_body_next(body, in);
		exchange->request_sent = body->done;
		*starved = size == 0;
		if (exchange->rewrite != NULL)
			rewrite_content(exchange->rewrite, in->data, size, body->done, &swapped);
		else
			send_content(server, body, in->data, size);
		buffer_consume(in, size);
	}
	send_content(server, body, swapped.data, swapped.length);
	if (exchange->request_sent)
		send_end(server, body);
	return size > 0 || exchange->spooled || exchange->request_sent;
}

static void strip_trailers(const struct proxy_setup *setup, struct buffer *lines) {
	auto_arena struct arena arena = {0};
	struct http_head trailers;

	if (setup->stripped_headers == NULL || lines->length == 0)
		return;

	bool parsed = http_parse_fields(&arena, &trailers, lines) == NULL;
	buffer_consume(lines, lines->length);
	if (parsed) {
		strip_response_headers(setup, &trailers);
		http_write_fields(lines, &trailers);
	}
}

static bool finish(struct connection *connection) {
	struct exchange *exchange = connection->exchange;

	strip_trailers(connection->proxy->setup, &exchange->response_body.trailers);
	send_end(connection->client, &exchange->response_body);
	stream_flush(connection->client);
	if (!exchange->keep_client)
		return connection_shutdown(connection);
	if (!exchange->keep_server || connection->server->out.length > 0)
		connection_drop_server(connection);
	return http_await_next_request(connection);
}

static void resume_with_new_server(struct connection *connection, enum outcome outcome,
				   const char *reason, int code);

/* Some servers that speak only HTTP/2 say nothing of it in the handshake, and then hang up. */
static bool may_want_http2(const struct connection *connection) {
	return connection->terminated && !connection->offers_http2 &&
	       !connection->exchange->reused_server &&
	       tls_protocol(connection->server) == TLS_UNNAMED;
}

/* Others hang up after they have acted, so only a request that changes nothing is sent twice. */
static bool retry_with_http2(struct connection *connection) {
	static const char why[] = "the server hung up without an answer; if it speaks only HTTP/2, "
				  "use a client that offers that";
	const struct http_head *request = &connection->exchange->request;

	if (request->framing == BODY_NONE && text_among(request->method, "GET HEAD"))
		return server_retry_with_http2(connection, resume_with_new_server);
	connection_report_fault(connection, FAULT_TLS, why);
	return give_up(connection, 502, why);
}

static bool pass_response_head(struct connection *connection) {
	auto_arena struct arena arena = {0};
	struct exchange *exchange = connection->exchange;
	struct stream *server = connection->server;
	size_t size = http_head_size(&server->in);
	struct http_head head;

	if (size == 0 && !server->ended && server->in.length < HTTP_MAX_HEAD)
		return false;
	/* Our connection went stale. Clients know what to do when theirs has: try a new one. */
	if (server->in.length == 0 && exchange->reused_server)
		return connection_shutdown(connection);
	if (size == 0 && server->ended && may_want_http2(connection))
		return retry_with_http2(connection);
	const char *fault = size == 0 ? "the server sent no complete response"
				      : http_parse_response(&arena, &head, server->in.data, size,
							    exchange->request.method);
	if (fault == NULL && head.status == 101 && !exchange->request.upgrade)
		fault = "the server switched protocols unasked";
	if (fault == NULL && head.status == 407 && connection->via_upstream &&
	    connection->route == ROUTE_PLAIN_HTTP) {
		fault = "upstream proxy: " UPSTREAM_WANTS_CREDENTIALS;
		connection_report_fault(connection, FAULT_UPSTREAM, fault);
	}
	if (fault != NULL)
		return give_up(connection, 502, fault);
	buffer_consume(&server->in, size);

	head.upgrade = head.status == 101;
	http_strip_hop(&arena, &head);
	request_check_response(&exchange->check, &head);
	head.minor_version = 1;
	if (head.status >= 200) {
		exchange->responding = true;
		exchange->keep_server = head.keep_alive;
		exchange->keep_client = exchange->request.keep_alive && exchange->request_sent &&
					head.framing != BODY_UNTIL_CLOSE;
		http_body_start(&exchange->response_body, &head);
		state_persistence(&arena, &head, exchange->keep_client,
				  exchange->request.minor_version);
	}
	http_write_head(&connection->client->out, &head);
	return head.upgrade ? tunnel_begin(connection) : true;
}

static bool pass_response(struct connection *connection) {
	struct http_body *body = &connection->exchange->response_body;
	struct stream *server = connection->server;

	if (connection->client->out.length >= STREAM_BATCH)
		return false;
	if (!connection->exchange->responding)
		return pass_response_head(connection);

	size_t size = http_body_next(body, &server->in);
	send_content(connection->client, body, server->in.data, size);
	buffer_consume(&server->in, size);
	if (body->done)
		return finish(connection);
	if (size > 0 || (!server->ended && !body->malformed))
		return size > 0;
	if (body->framing == BODY_UNTIL_CLOSE && !stream_copy_end(server, connection->client))
		return give_up(connection, 502, "");
	/* The framing tells the client whether it is whole. */
	return connection_shutdown(connection);
}

static bool relay(struct connection *connection) {
	struct stream *client = connection->client;
	struct stream *server = connection->server;
	bool starved = false;

	if (client->shut || client->failure != 0) {
		connection_close(connection, true);
		return false;
	}
	/* All that is at hand is queued before any is written, so that it leaves in one piece. */
	if (pass_request(connection, &starved) || (starved && request_broke(connection)) ||
	    pass_response(connection))
		return true;
	/* Without the client's end of input, a server could work on for ever for nobody. */
	bool said_all =
		connection->exchange->request_sent && client->ended && client->in.length == 0;
	bool changed = said_all ? stream_finish(server) : stream_flush(server);
	changed |= stream_flush(client);
	changed |= stream_fill(server, HTTP_MAX_HEAD);
	changed |= stream_fill(client, HTTP_MAX_HEAD);
	return changed;
}

static bool send_head(struct connection *connection) {
	struct exchange *exchange = connection->exchange;
	struct http_head head = exchange->request;
	const struct upstream_proxy *upstream = server_upstream(connection);
	const char *fault =
		exchange->rewrite != NULL ? rewrite_finish_head(exchange->rewrite, &head) : NULL;

	if (fault != NULL)
		return refuse(connection, fault);
	if (!head.upgrade)
		state_persistence(&exchange->arena, &head, head.keep_alive, head.minor_version);
	if (connection->via_upstream && connection->route == ROUTE_PLAIN_HTTP) {
		head.target = arena_printf(
			&exchange->arena, "http://%s%s",
			host_format(&exchange->arena, &connection->to.host,
				    connection->to.port == 80 ? 0 : connection->to.port),
			head.target);
		http_set(&exchange->arena, &head, "Proxy-Authorization", upstream->authorization);
	}
	http_write_head(&connection->server->out, &head);
	return connection_enter(connection, relay, 0);
}

static void resume_with_new_server(struct connection *connection, enum outcome outcome,
				   const char *reason, UNUSED int code) {
	if (outcome == OUTCOME_ALLOWED)
		send_head(connection);
	else
		http_reject(connection, 502, reason);
}

/* The head must state the body's new length or its hash, so the body has to come first. */
static bool spool(struct connection *connection) {
	struct exchange *exchange = connection->exchange;
	struct stream *client = connection->client;
	size_t size = http_body_next(&exchange->request_body, &client->in);
	const char *fault = rewrite_spool(exchange->rewrite, client->in.data, size,
					  exchange->request_body.done);

	buffer_consume(&client->in, size);
	if (fault != NULL)
		return refuse(connection, fault);
	if (exchange->request_body.done) {
		exchange->spooled = true;
		stream_fill(connection->server, 1);
		if (!connection->server->ended && connection->server->in.length == 0)
			return send_head(connection);
		connection_drop_server(connection); /* it timed out meanwhile */
		return server_open(connection, resume_with_new_server);
	}
	if (size > 0 || request_broke(connection))
		return true;
	bool changed = stream_flush(client);
	changed |= stream_fill(connection->server, 1);
	return stream_fill(client, HTTP_MAX_HEAD) || changed;
}

bool exchange_begin(struct connection *connection) {
	struct exchange *exchange = connection->exchange;
	struct http_head *head = &exchange->request;
	const char *fault = NULL;

	exchange->reused_server = connection->received > 0;
	http_body_start(&exchange->request_body, head);
	http_strip_hop(&exchange->arena, head);
	if (connection->handling.has_secrets && !connection->intercepted)
		exchange->rewrite = fetched_secrets_rewrite(connection, head, &fault);
	if (fault != NULL)
		return refuse(connection, fault);
	if (exchange->rewrite == NULL || !rewrite_needs_body(exchange->rewrite))
		return send_head(connection);

	const char *expectation = http_get(head, "Expect");
	if (expectation != NULL && strcasecmp(expectation, "100-continue") == 0)
		buffer_add_text(&connection->client->out, "HTTP/1.1 100 Continue\r\n\r\n");
	return connection_enter(connection, spool, 0);
}
