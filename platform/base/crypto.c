/* crypto.c: the hashes that we take from OpenSSL. */
#include "platform/base/crypto.h"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <string.h>

#include "platform/base/text.h"

bool crypto_error(struct error *err, const char *what) {
	const char *reason = ERR_reason_error_string(ERR_peek_last_error());

	ERR_clear_error();
	return error_set(err, 0, "%s%s%s", what, reason != NULL ? ": " : "",
			 reason != NULL ? reason : "");
}

/* These fail only when memory has run out. */
static void check(int succeeded) {
	if (!succeeded)
		must(NULL);
}

struct digest *digest_begin(void) {
	EVP_MD_CTX *context = must(EVP_MD_CTX_new());

	check(EVP_DigestInit_ex(context, EVP_sha256(), NULL));
	return (struct digest *)context;
}

void digest_add(struct digest *digest, const void *bytes, size_t size) {
	check(EVP_DigestUpdate((EVP_MD_CTX *)digest, bytes, size));
}

char *digest_hex(struct arena *arena, struct digest *digest) {
	unsigned char sum[DIGEST_SIZE];

	check(EVP_DigestFinal_ex((EVP_MD_CTX *)digest, sum, NULL));
	return text_hex(arena, sum, sizeof(sum));
}

void digest_free(struct digest *digest) {
	if (digest != NULL)
		EVP_MD_CTX_free((EVP_MD_CTX *)digest);
}

void git_checksum(const void *bytes, size_t size, unsigned char *sum, size_t sum_size) {
	unsigned char whole[DIGEST_SIZE] = {0};

	check(EVP_Digest(bytes, size, whole, NULL,
			 sum_size == DIGEST_SIZE ? EVP_sha256() : EVP_sha1(), NULL));
	memcpy(sum, whole, sum_size);
}

void hmac_sha256(const void *key, size_t key_size, const char *text,
		 unsigned char result[DIGEST_SIZE]) {
	check(HMAC(EVP_sha256(), key, (int)key_size, (const unsigned char *)text, strlen(text),
		   result, NULL) != NULL);
}
