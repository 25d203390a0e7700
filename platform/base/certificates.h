/*
 * certificates.h: PEM files of certificates, taken apart without parsing any. OpenSSL must be
 * loaded.
 */
#pragma once

#include "platform/base/buffer.h"

struct certificate {
	const unsigned char *bytes; /* DER */
	size_t size;
	bool has_trust; /* OpenSSL's own form: what it may be trusted for follows it */
};
typedef VEC(struct certificate) certificates;

/* text may be NULL. Damaged blocks are left out: one makes most clients reject a whole bundle. */
void certificates_parse(struct arena *arena, certificates *list, const char *text);
void certificate_write(struct buffer *pem, const struct certificate *certificate);
