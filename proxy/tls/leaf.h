/* leaf.h: the certificates that clients are shown. */
#pragma once

#include "platform/net/host.h"

/* Returns a certificate and its key as PEM, or NULL. */
typedef const char *certificate_source(void *context, struct arena *arena);

/* A new session that presents a certificate for host, or NULL. Calls fetch unless it has one. */
struct ssl_st *tls_leaf_session(const struct host *host, certificate_source *fetch, void *context);
