/*
 * roots.c: verifying servers against the roots that the parent gave.
 *
 * OpenSSL takes a tenth of a second to parse a system bundle. So the roots are kept as bytes, and
 * one is parsed only when a server's chain names it.
 */
#include "proxy/tls/roots.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

#include "platform/base/certificates.h"

#if OPENSSL_VERSION_MAJOR >= 4
typedef const X509 issued_certificate;
#else
typedef X509 issued_certificate;
#endif

static struct arena roots_arena; /* lasts as long as the process */
static certificates roots;	 /* the size is 0 once one is in the store */

/* An issuer's name stands in its own certificate with the same bytes (RFC 5280, 4.1.2.6). */
static int find_issuer(X509 **issuer, X509_STORE_CTX *verification,
		       issued_certificate *certificate) {
	const unsigned char *name;
	size_t name_size;

	if (!X509_NAME_get0_der(X509_get_issuer_name(certificate), &name, &name_size))
		return -1;
	vec_each (root, &roots) {
		if (memmem(root->bytes, root->size, name, name_size) == NULL)
			continue;
		X509 *parsed = d2i_X509_AUX(NULL, &root->bytes, (long)root->size);
		if (parsed != NULL)
			X509_STORE_add_cert(X509_STORE_CTX_get0_store(verification), parsed);
		X509_free(parsed);
		root->size = 0;
	}
	ERR_clear_error();
	return X509_STORE_CTX_get1_issuer(issuer, verification, certificate);
}

void tls_trust_roots(SSL_CTX *context, const char *pem) {
	certificates_parse(&roots_arena, &roots, pem);
	X509_STORE_set_get_issuer(SSL_CTX_get_cert_store(context), find_issuer);
}
