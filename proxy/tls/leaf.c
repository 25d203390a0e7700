/* leaf.c: the certificates that clients are shown. */
#include "proxy/tls/leaf.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <string.h>

#include "platform/base/text.h"

enum { CACHE_SIZE = 64 };

/* These last as long as the process. */
static SSL_CTX *server_context;
static EVP_PKEY *key;
static struct leaf {
	struct host host;
	X509 *certificate;
} leaves[CACHE_SIZE];

static int choose_protocol(SSL *session, const unsigned char **chosen, unsigned char *length,
			   const unsigned char *offered, unsigned size, UNUSED void *context) {
	const char *ours = SSL_get_app_data(session) ?: ALPN_HTTP1 ALPN_HTTP2;

	return SSL_select_next_proto((unsigned char **)chosen, length, (const unsigned char *)ours,
				     (unsigned)strlen(ours), offered,
				     size) == OPENSSL_NPN_NEGOTIATED
		       ? SSL_TLSEXT_ERR_OK
		       : SSL_TLSEXT_ERR_NOACK;
}

void tls_leaf_prefer_http2(SSL *session) {
	SSL_set_app_data(session, ALPN_HTTP2 ALPN_HTTP1);
}

static SSL_CTX *create_context(void) {
	SSL_CTX *context = must(SSL_CTX_new(TLS_server_method()));

	SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	return context;
}

static X509 *read_leaf(const char *pem) {
	BIO *text = must(BIO_new_mem_buf(pem ?: "", -1));
	X509 *certificate = PEM_read_bio_X509(text, NULL, NULL, "");

	key = key ?: PEM_read_bio_PrivateKey(text, NULL, NULL, "");
	BIO_free(text);
	return certificate;
}

SSL *tls_leaf_session(const struct host *host, certificate_source *fetch, void *context) {
	auto_arena struct arena arena = {0};
	struct leaf *leaf = &leaves[text_hash(host->name, strlen(host->name)) % CACHE_SIZE];

	if (leaf->certificate == NULL || !text_equal(leaf->host.name, host->name)) {
		X509_free(leaf->certificate);
		*leaf = (struct leaf){*host, read_leaf(fetch(context, &arena))};
	}
	server_context = server_context ?: create_context();

	SSL *session = must(SSL_new(server_context));
	if (leaf->certificate != NULL && SSL_use_certificate(session, leaf->certificate) &&
	    SSL_use_PrivateKey(session, key))
		return session;
	SSL_free(session);
	return NULL;
}
