/* authority.c: the proxy's own certificate authority. */
#include "engine/secrets/authority.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "platform/base/crypto.h"
#include "platform/base/file.h"
#include "platform/base/random.h"

enum { DAY = 86400, VALID_DAYS = 365, MAX_PEM_FILE = 8 << 20 };

struct tls_authority {
	X509 *certificate;
	EVP_PKEY *key, *leaf_key;
};

static bool extend(X509 *certificate, X509 *issuer, int kind, const char *value) {
	X509V3_CTX context = {0};

	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
	bool added = extension != NULL && X509_add_ext(certificate, extension, -1);
	X509_EXTENSION_free(extension);
	return added;
}

static bool set_subject(X509 *certificate, const char *common_name) {
	X509_NAME *name = must(X509_NAME_new());
	bool set = X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_UTF8,
					      (const unsigned char *)common_name, -1, -1, 0) &&
		   X509_set_subject_name(certificate, name);

	X509_NAME_free(name);
	return set;
}

/* For a NULL host, the authority's own. Strict verifiers want every extension given here. */
static X509 *issue(const struct tls_authority *authority, const struct host *host) {
	auto_arena struct arena arena = {0};
	X509 *made = must(X509_new());
	X509 *issuer = host != NULL ? authority->certificate : made;
	uint64_t serial;

	random_bytes(&serial, sizeof(serial));
	const char *name =
		host != NULL ? arena_printf(&arena, "%.64s", host->name)
			     : arena_printf(&arena, "Cordon sandbox CA %08x", (unsigned)serial);
	bool good = X509_set_version(made, X509_VERSION_3) &&
		    ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial >> 1 | 1) &&
		    X509_gmtime_adj(X509_getm_notBefore(made), -DAY) != NULL &&
		    X509_gmtime_adj(X509_getm_notAfter(made), (long)VALID_DAYS * DAY) != NULL &&
		    set_subject(made, name) &&
		    X509_set_issuer_name(made, X509_get_subject_name(issuer)) &&
		    X509_set_pubkey(made, host != NULL ? authority->leaf_key : authority->key) &&
		    extend(made, issuer, NID_subject_key_identifier, "hash");
	if (host == NULL)
		good = good &&
		       extend(made, issuer, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
		       extend(made, issuer, NID_key_usage, "critical,keyCertSign,cRLSign");
	else
		good = good && extend(made, issuer, NID_basic_constraints, "critical,CA:FALSE") &&
		       extend(made, issuer, NID_key_usage, "critical,digitalSignature") &&
		       extend(made, issuer, NID_ext_key_usage, "serverAuth") &&
		       extend(made, issuer, NID_authority_key_identifier, "keyid,issuer") &&
		       extend(made, issuer, NID_subject_alt_name,
			      arena_printf(&arena, "%s:%s", host->is_address ? "IP" : "DNS",
					   host->name));

	bool hashes_itself =
		EVP_PKEY_is_a(authority->key, "ED25519") || EVP_PKEY_is_a(authority->key, "ED448");
	if (good && X509_sign(made, authority->key, hashes_itself ? NULL : EVP_sha256()) > 0)
		return made;
	X509_free(made);
	return NULL;
}

/* Not through stdio, which would wait on a FIFO and leave a copy of the key unwiped. */
static BIO *open_pem(struct arena *arena, const char *path) {
	return must(BIO_new_mem_buf(file_text(arena, path, MAX_PEM_FILE) ?: "", -1));
}

static bool load(struct tls_authority *authority, const char *certificate_path,
		 const char *key_path, struct error *err) {
	auto_arena struct arena arena = {0};
	BIO *file = open_pem(&arena, certificate_path);

	authority->certificate = PEM_read_bio_X509(file, NULL, NULL, "");
	BIO_free(file);
	file = open_pem(&arena, key_path);
	authority->key = PEM_read_bio_PrivateKey(file, NULL, NULL, "");
	BIO_free(file);
	if (authority->certificate == NULL)
		error_set(err, 0, "cannot read a PEM certificate from %s", certificate_path);
	else if (authority->key == NULL)
		error_set(err, 0, "cannot read an unencrypted PEM key from %s", key_path);
	else if (!X509_check_private_key(authority->certificate, authority->key))
		error_set(err, 0, "%s is not the key of %s", key_path, certificate_path);
	else if (X509_check_ca(authority->certificate) == 0)
		error_set(err, 0, "%s is not a CA certificate", certificate_path);
	else if (ASN1_TIME_cmp_time_t(X509_getm_notAfter(authority->certificate), time(NULL)) < 0)
		error_set(err, 0, "the CA certificate %s has expired", certificate_path);
	else
		return true;
	return error_cure(err,
			  "correct caCertPath and caKeyPath, or remove both for a throwaway CA");
}

struct tls_authority *tls_authority_create(const char *certificate_path, const char *key_path,
					   struct error *err) {
	if (!crypto_load(err))
		return NULL;

	struct tls_authority *authority = xcalloc(1, sizeof(*authority));
	bool good;
	if (certificate_path != NULL) {
		good = load(authority, certificate_path, key_path, err);
	} else {
		authority->key = EVP_EC_gen("P-256");
		authority->certificate = authority->key != NULL ? issue(authority, NULL) : NULL;
		good = authority->certificate != NULL || crypto_error(err, "cannot make a CA");
	}
	if (good)
		return authority;
	tls_authority_destroy(authority);
	return NULL;
}

void tls_authority_destroy(struct tls_authority *authority) {
	if (authority == NULL)
		return;
	X509_free(authority->certificate);
	EVP_PKEY_free(authority->key);
	EVP_PKEY_free(authority->leaf_key);
	free(authority);
}

static void append_and_free(struct buffer *pem, BIO *memory) {
	char *bytes = NULL;
	long size = BIO_get_mem_data(memory, &bytes);

	buffer_add(pem, bytes, (size_t)size);
	BIO_free(memory);
}

void tls_authority_export(const struct tls_authority *authority, struct buffer *pem) {
	BIO *memory = must(BIO_new(BIO_s_mem()));

	PEM_write_bio_X509(memory, authority->certificate);
	append_and_free(pem, memory);
}

/* The key is made here, so that nothing of the worker's has to be parsed. */
bool tls_authority_issue(struct tls_authority *authority, const struct host *host,
			 struct buffer *pem) {
	if (authority->leaf_key == NULL)
		authority->leaf_key = must(EVP_EC_gen("P-256"));

	X509 *leaf = issue(authority, host);
	BIO *memory = must(BIO_new(BIO_s_mem()));
	bool good =
		leaf != NULL && PEM_write_bio_X509(memory, leaf) &&
		PEM_write_bio_PrivateKey(memory, authority->leaf_key, NULL, NULL, 0, NULL, NULL);

	append_and_free(pem, memory);
	X509_free(leaf);
	return good;
}
