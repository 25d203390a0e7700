/*
 * roots.c: the certificates that this machine trusts.
 *
 * OpenSSL takes a tenth of a second to parse a system bundle. So the roots are kept as bytes, and
 * one is parsed only when a server's chain names it.
 */
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

#include "platform/base/file.h"
#include "platform/base/text.h"
#include "proxy/tls/session.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"

enum { MAX_PEM_FILE = 8 << 20, BYTES_PER_LINE = 48 };

struct root {
	const unsigned char *bytes;
	size_t size; /* 0 once it is in the store */
};

typedef VEC(struct root) root_list;

static struct arena roots_arena; /* lasts as long as the process */
static root_list roots;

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
	const char *candidates[] = {env_value("SSL_CERT_FILE") ?: tls_system_bundle(),
				    env_value("NODE_EXTRA_CA_CERTS")};
	strings files = {0};

	for (size_t i = 0; i < COUNT(candidates); i++)
		if (candidates[i] != NULL)
			strings_add(arena, &files, candidates[i]);
	return files;
}

/* Whether the base64 text holds one whole DER sequence, as a certificate is. */
static bool decode(struct arena *arena, struct root *root, const char *text, size_t length) {
	EVP_ENCODE_CTX *decoder = must(EVP_ENCODE_CTX_new());
	unsigned char *bytes = arena_alloc(arena, length);
	int size = 0;
	int rest = 0;

	EVP_DecodeInit(decoder);
	bool good = EVP_DecodeUpdate(decoder, bytes, &size, (const unsigned char *)text,
				     (int)length) >= 0 &&
		    EVP_DecodeFinal(decoder, bytes + size, &rest) > 0;
	EVP_ENCODE_CTX_free(decoder);
	*root = (struct root){bytes, (size_t)size + (size_t)rest};
	if (!good || root->size < 4 || bytes[0] != 0x30)
		return false;
	if (bytes[1] == 0x81)
		return root->size == 3U + bytes[2];
	return bytes[1] == 0x82 && root->size == 4U + bytes[2] * 256U + bytes[3];
}

/* Damaged blocks are left out: one of them makes most clients reject a whole bundle. */
static void read_roots(struct arena *arena, root_list *list, const char *path) {
	auto_arena struct arena scratch = {0};
	const char *text = file_text(&scratch, path, MAX_PEM_FILE);
	struct root root;

	while (text != NULL && (text = strstr(text, BEGIN)) != NULL) {
		text += strlen(BEGIN);

		size_t length = strcspn(text, "-");
		if (text_starts(text + length, END) && decode(arena, &root, text, length))
			vec_push(arena, list, root);
	}
}

static void write_block(struct buffer *pem, const struct root *root) {
	buffer_add_text(pem, BEGIN "\n");
	for (size_t at = 0; at < root->size; at += BYTES_PER_LINE) {
		size_t size = root->size - at < BYTES_PER_LINE ? root->size - at : BYTES_PER_LINE;
		unsigned char *line = (unsigned char *)buffer_reserve(pem, 2 * size + 4);

		buffer_commit(pem, (size_t)EVP_EncodeBlock(line, root->bytes + at, (int)size));
		buffer_add_byte(pem, '\n');
	}
	buffer_add_text(pem, END "\n");
}

void tls_append_certificates(struct buffer *pem, const char *path) {
	auto_arena struct arena arena = {0};
	root_list found = {0};
	size_t before = pem->length;

	if (text_equal(path, tls_system_bundle())) { /* sound, and checking it slows the start */
		buffer_add_text(pem, file_text(&arena, path, MAX_PEM_FILE) ?: "");
		buffer_add_byte(pem, '\n');
		return;
	}
	read_roots(&arena, &found, path);
	vec_each (root, &found) {
		size_t start = pem->length;

		/* Files overlap, and every client would parse the second copy too. */
		write_block(pem, root);
		if (memmem(pem->data, before, pem->data + start, pem->length - start) != NULL)
			buffer_truncate(pem, start);
	}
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
		read_roots(&roots_arena, &roots, *file);
	SSL_CTX_set_default_verify_dir(context);
	X509_STORE_set_get_issuer(SSL_CTX_get_cert_store(context), find_issuer);
}
