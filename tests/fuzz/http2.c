/*
 * http2.c: proxy.c's clients and servers, with TLS taken out so that they can speak HTTP/2.
 *
 * The functions here take the place of the proxy's when the target is linked. Each handshake
 * succeeds at once, and two bits of the port say which side chose HTTP/2.
 */
#include "platform/base/crypto.h"
#include "proxy/connection.h"
#include "proxy/http2/library.h"
#include "proxy/tls/session.h"

enum { HTTP2_SERVER = 1, HTTP2_CLIENT = 2 };

bool tls_prepare(UNUSED const char *roots, struct error *err) {
	return crypto_load(err) && http2_load(err);
}

bool tls_is_prepared(void) {
	return true;
}

bool tls_accept(struct stream *stream, UNUSED const struct host *host,
		UNUSED certificate_source *fetch, UNUSED void *context, UNUSED struct error *err) {
	buffer_free(&stream->in);
	return true;
}

bool tls_connect(UNUSED struct stream *stream, UNUSED const struct host *host,
		 UNUSED struct error *err) {
	return true;
}

enum tls_progress tls_handshake(UNUSED struct stream *stream, UNUSED struct error *err) {
	return TLS_DONE;
}

enum tls_protocol tls_protocol(const struct stream *stream) {
	const struct connection *connection = stream->owner;
	int bit = stream == connection->client ? HTTP2_CLIENT : HTTP2_SERVER;

	return connection->terminated && stream->fd >= 0 && (connection->to.port & bit)
		       ? TLS_HTTP2
		       : TLS_UNNAMED;
}

void tls_offer(UNUSED struct stream *stream, UNUSED const char *protocols) {
}

void tls_leaf_prefer_http2(UNUSED struct ssl_st *session) {
}

/* No stream has TLS, so none comes here. */

ssize_t tls_read(UNUSED struct stream *stream, UNUSED char *bytes, UNUSED size_t size) {
	abort();
}

ssize_t tls_write(UNUSED struct stream *stream, UNUSED const char *bytes, UNUSED size_t size) {
	abort();
}

bool tls_has_more(UNUSED const struct stream *stream) {
	abort();
}

bool tls_finish(UNUSED struct stream *stream) {
	abort();
}

void tls_close(UNUSED struct stream *stream) {
	abort();
}
