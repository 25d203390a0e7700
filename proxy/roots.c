/*
 * roots.c: the certificates that this machine trusts.
 *
 * OpenSSL takes a tenth of a second to parse a system bundle. So the roots are kept as bytes, and
 * one is parsed only when a server's chain names it.
 */
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/text.h"
#include "proxy/tls.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

enum { MAX_PEM_FILE = 8 << 20 };

struct root {
	const unsigned char *bytes;
	size_t size; /* 0 once it is in the store */
};

static struct arena roots_arena; /* lasts as long as the process */
static VEC(struct root) roots;

const char *tls_system_bundle(void) {
	static const char *const places[] = {"/etc/ssl/certs/ca-certificates.crt",
					     "/etc/pki/tls/certs/ca-bundle.crt",
					     "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

	for (size_t i = 0; i < COUNT(places); i++)
		if (access(places[i], R_OK) == 0)
			return places[i];
	return NULL;
}

strings tls_root_files(struct arena *arena) {
	const char *candidates[] = {tls_system_bundle(), env_value("SSL_CERT_FILE"),
				    env_value("NODE_EXTRA_CA_CERTS")};
	strings files = {0};

	for (size_t i = 0; i < COUNT(candidates); i++)
		if (candidates[i] != NULL)
			strings_add(arena, &files, candidates[i]);
	return files;
}

/* The base64 text of the first whole certificate block, or NULL. */
static const char *next_block(const char *text, size_t *length) {
	while (text != NULL && (text = strstr(text, BEGIN)) != NULL) {
		text += strlen(BEGIN);
		*length = strcspn(text, "-");
		if (text_starts(text + *length, END))
			break;
	}
	return text;
}

void tls_append_certificates(struct buffer *pem, const char *path) {
	auto_arena struct arena arena = {0};
	const char *text = file_text(&arena, path, MAX_PEM_FILE);

	for (size_t length; (text = next_block(text, &length)) != NULL;) {
		buffer_add_text(pem, BEGIN);
		buffer_add(pem, text, length);
		buffer_add_text(pem, END "\n");
	}
}

static void read_roots(const char *path) {
	auto_arena struct arena arena = {0};
	const char *text = file_text(&arena, path, MAX_PEM_FILE);
	EVP_ENCODE_CTX *decoder = must(EVP_ENCODE_CTX_new());

	for (size_t length; (text = next_block(text, &length)) != NULL;) {
		unsigned char *bytes = arena_alloc(&roots_arena, length);
		int size;
		int rest;

		EVP_DecodeInit(decoder);
		if (EVP_DecodeUpdate(decoder, bytes, &size, (const unsigned char *)text,
				     (int)length) >= 0 &&
		    EVP_DecodeFinal(decoder, bytes + size, &rest) > 0)
			vec_push(&roots_arena, &roots,
				 (struct root){bytes, (size_t)size + (size_t)rest});
	}
	EVP_ENCODE_CTX_free(decoder);
}

/* An issuer's name stands in its own certificate with the same bytes (RFC 5280, 4.1.2.6). */
static int find_issuer(X509 **issuer, X509_STORE_CTX *verification, X509 *certificate) {
	const unsigned char *name;
	size_t name_size;

	if (!X509_NAME_get0_der(X509_get_issuer_name(certificate), &name, &name_size))
		return -1;
	vec_each (root, &roots) {
		if (memmem(root->bytes, root->size, name, name_size) == NULL)
			continue;
		X509 *parsed = d2i_X509(NULL, &root->bytes, (long)root->size);
		if (parsed != NULL)
			X509_STORE_add_cert(X509_STORE_CTX_get0_store(verification), parsed);
		X509_free(parsed);
		root->size = 0;
	}
	ERR_clear_error();
	return X509_STORE_CTX_get1_issuer(issuer, verification, certificate);
}

void tls_trust_roots(SSL_CTX *context) {
	strings files = tls_root_files(&roots_arena);

	vec_each (file, &files)
		read_roots(*file);
	SSL_CTX_set_default_verify_dir(context);
	X509_STORE_set_get_issuer(SSL_CTX_get_cert_store(context), find_issuer);
}
