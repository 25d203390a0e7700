/* leaf.h: the certificates that clients are shown. */
#pragma once

#include "platform/net/host.h"

/* As they stand in a list of protocols. */
#define ALPN_HTTP1 "\x08http/1.1"
#define ALPN_HTTP2 "\x02h2"

/* Returns a certificate and its key as PEM, or NULL. */
typedef const char *certificate_source(void *context, struct arena *arena);

/* A new session that presents a certificate for host, or NULL. Calls fetch unless it has one. */
struct ssl_st *tls_leaf_session(const struct host *host, certificate_source *fetch, void *context);

/* Before the handshake. Otherwise a client that offers both versions of HTTP gets 1.1. */
void tls_leaf_prefer_http2(struct ssl_st *session);
