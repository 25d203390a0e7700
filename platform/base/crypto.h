/* crypto.h: OpenSSL, loaded on demand, and the hashes that we take from it. */
#pragma once

#include "platform/base/arena.h"
#include "platform/base/error.h"

enum { DIGEST_SIZE = 32 };

/* Must succeed before anything else here, or any OpenSSL function, is called. */
bool crypto_load(struct error *err);
/* Like error_set(), with OpenSSL's reason added. */
bool crypto_error(struct error *err, const char *what);

/* SHA-256. */
struct digest *digest_begin(void);
void digest_add(struct digest *digest, const void *bytes, size_t size);
char *digest_hex(struct arena *arena, struct digest *digest);
void digest_free(struct digest *digest);

/* SHA-1 or SHA-256, whichever has sum_size bytes, as git ends its files with. */
void git_checksum(const void *bytes, size_t size, unsigned char *sum, size_t sum_size);

/* result may be the key. */
void hmac_sha256(const void *key, size_t key_size, const char *text,
		 unsigned char result[DIGEST_SIZE]);
