/* session.c: TLS on a stream. */
#include "proxy/tls/session.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "platform/base/crypto.h"
#include "platform/socket.h"
#include "proxy/stream.h"
#include "proxy/tls/roots.h"

enum { RECORD_SIZE = 16384 };

static SSL_CTX *client_context;

bool tls_prepare(const char *roots, struct error *err) {
	if (!crypto_load(err))
		return false;
	/* This also reads OpenSSL's configuration, and the modules that it names. */
	client_context = SSL_CTX_new(TLS_client_method());
	if (client_context == NULL)
		return crypto_error(err, "cannot prepare TLS");
	SSL_CTX_set_verify(client_context, SSL_VERIFY_PEER, NULL);
	tls_trust_roots(client_context, roots);
	return true;
}

bool tls_is_prepared(void) {
	return client_context != NULL;
}

static void configure(SSL *session) {
	SSL_set_mode(session, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	/* Many peers close without notice, which tls_read() notes for a body without framing. */
	SSL_set_options(session, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_set_min_proto_version(session, TLS1_2_VERSION);
	SSL_set_read_ahead(session, 1);
	SSL_set_default_read_buffer_len(session, 4 * RECORD_SIZE + 1024);
}

bool tls_accept(struct stream *stream, const struct host *host, certificate_source *fetch,
		void *context, struct error *err) {
	stream->tls = tls_leaf_session(host, fetch, context);
	if (stream->tls == NULL)
		return crypto_error(err, "cannot make a certificate");

	/* The hello has left the socket already; tls_handshake() moves on when it is used up. */
	BIO *hello = must(BIO_new(BIO_s_mem()));
	BIO_write(hello, stream->in.data, (int)stream->in.length);
	buffer_free(&stream->in);
	SSL_set_bio(stream->tls, hello, must(BIO_new_socket(stream->fd, BIO_NOCLOSE)));
	configure(stream->tls);
	SSL_set_accept_state(stream->tls);
	return true;
}

bool tls_connect(struct stream *stream, const struct host *host, struct error *err) {
	BIO *transport = must(stream->tls != NULL ? BIO_new(BIO_f_ssl())
						  : BIO_new_socket(stream->fd, BIO_NOCLOSE));
	if (stream->tls != NULL)
		BIO_set_ssl(transport, stream->tls, BIO_NOCLOSE);
	stream->outer_tls = stream->tls;
	stream->tls = must(SSL_new(client_context));
	SSL_set_bio(stream->tls, transport, transport);
	configure(stream->tls);
	SSL_set_connect_state(stream->tls);
	SSL_set_hostflags(stream->tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);

	X509_VERIFY_PARAM *expected = SSL_get0_param(stream->tls);
	bool named = host->is_address
			     ? X509_VERIFY_PARAM_set1_ip_asc(expected, host->name)
			     : X509_VERIFY_PARAM_set1_host(expected, host->name, 0) &&
				       SSL_set_tlsext_host_name(stream->tls, (char *)host->name);
	return named || crypto_error(err, "cannot ask for the server's name");
}

void tls_offer(struct stream *stream, const char *protocols) {
	SSL_set_alpn_protos(stream->tls, (const unsigned char *)protocols,
			    (unsigned)strlen(protocols));
}

enum tls_protocol tls_protocol(const struct stream *stream) {
	const unsigned char *name = NULL;
	unsigned length = 0;

	if (stream->tls != NULL)
		SSL_get0_alpn_selected(stream->tls, &name, &length);
	if (length == 0)
		return TLS_UNNAMED;
	return length == 2 && memcmp(name, "h2", 2) == 0 ? TLS_HTTP2 : TLS_HTTP1;
}

static bool lacks_root(long verdict) {
	return verdict == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT ||
	       verdict == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN ||
	       verdict == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY;
}

enum tls_progress tls_handshake(struct stream *stream, struct error *err) {
	SSL *session = stream->tls;

	for (;;) {
		ERR_clear_error();
		int state = SSL_get_error(session, SSL_do_handshake(session));

		if (state == SSL_ERROR_NONE) {
			stream->readable = true;
			if (SSL_get_rbio(session) == SSL_get_wbio(session))
				return TLS_DONE;
		} else if (state != SSL_ERROR_WANT_READ && state != SSL_ERROR_WANT_WRITE) {
			break;
		} else if (state == SSL_ERROR_WANT_WRITE ||
			   SSL_get_rbio(session) == SSL_get_wbio(session)) {
			stream->wanted |= state == SSL_ERROR_WANT_READ ? UV_READABLE : UV_WRITABLE;
			return TLS_WAITING;
		}
		/* From the buffered hello to the socket. Only a read ever waits on the former. */
		BIO *socket = must(BIO_new_socket(stream->fd, BIO_NOCLOSE));
		SSL_set_bio(session, socket, socket);
	}
	long verdict = SSL_get_verify_result(session);
	int reason = ERR_GET_REASON(ERR_peek_last_error());

	if (verdict != X509_V_OK)
		error_set(err, 0, "the server's certificate does not verify: %s%s",
			  X509_verify_cert_error_string(verdict),
			  lacks_root(verdict) ? "; a root of your own goes in NODE_EXTRA_CA_CERTS"
					      : "");
	else
		crypto_error(err, "the TLS handshake failed");
	return reason == SSL_AD_REASON_OFFSET + SSL_AD_NO_APPLICATION_PROTOCOL ? TLS_NO_PROTOCOL
									       : TLS_FAILED;
}

static ssize_t explain(const struct stream *stream, int result) {
	int state = SSL_get_error(stream->tls, result);

	ERR_clear_error();
	errno = state == SSL_ERROR_WANT_READ || state == SSL_ERROR_WANT_WRITE ? EAGAIN : ECONNRESET;
	return state == SSL_ERROR_ZERO_RETURN ? 0 : -1;
}

bool tls_has_more(const struct stream *stream) {
	return SSL_has_pending(stream->tls) ||
	       (SSL_get_shutdown(stream->tls) & SSL_RECEIVED_SHUTDOWN) ||
	       (stream->outer_tls != NULL && SSL_has_pending(stream->outer_tls));
}

ssize_t tls_read(struct stream *stream, char *bytes, size_t size) {
	size_t total = 0;

	do {
		int got = SSL_read(stream->tls, bytes + total, (int)(size - total));

		if (got <= 0) {
			ssize_t result = explain(stream, got);

			/* After close_notify, OpenSSL reads no further. */
			stream->cut = result == 0 &&
				      BIO_ctrl(SSL_get_rbio(stream->tls), BIO_CTRL_EOF, 0, NULL);
			return total > 0 ? (ssize_t)total : result;
		}
		total += (size_t)got;
	} while (total < size && tls_has_more(stream));
	return (ssize_t)total;
}

ssize_t tls_write(struct stream *stream, const char *bytes, size_t size) {
	/* Each record is a write of its own: corked, they cross the network stack together. */
	bool several = size > 2 * (size_t)RECORD_SIZE;
	size_t total = 0;

	if (several)
		socket_cork(stream->fd, true);
	while (total < size) {
		size_t rest = size - total;
		int put = SSL_write(stream->tls, bytes + total,
				    rest < RECORD_SIZE ? (int)rest : RECORD_SIZE);

		if (put <= 0) {
			explain(stream, put);
			break;
		}
		total += (size_t)put;
	}
	if (several)
		socket_cork(stream->fd, false);
	return total > 0 ? (ssize_t)total : -1;
}

bool tls_finish(struct stream *stream) {
	int result = SSL_is_init_finished(stream->tls) ? SSL_shutdown(stream->tls) : 0;

	return result >= 0 || explain(stream, result) == 0 || errno != EAGAIN;
}

void tls_close(struct stream *stream) {
	SSL_free(stream->tls);
	SSL_free(stream->outer_tls);
}
