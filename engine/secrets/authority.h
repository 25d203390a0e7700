/* authority.h: the proxy's own certificate authority. Its key never leaves this process. */
#pragma once

#include "platform/base/buffer.h"
#include "platform/base/error.h"
#include "platform/net/host.h"

struct tls_authority;

/* With NULL paths, makes a throwaway one. */
struct tls_authority *tls_authority_create(const char *certificate_path, const char *key_path,
					   struct error *err);
void tls_authority_destroy(struct tls_authority *authority);
/* Appends the authority's certificate as PEM. */
void tls_authority_export(const struct tls_authority *authority, struct buffer *pem);
/* Appends a certificate for host, then its key. All that one authority issues have the same key. */
bool tls_authority_issue(struct tls_authority *authority, const struct host *host,
			 struct buffer *pem);
