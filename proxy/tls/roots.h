/* roots.h: verifying servers against the roots that the parent gave. */
#pragma once

struct ssl_ctx_st;

/* Makes the process's one client context trust them. */
void tls_trust_roots(struct ssl_ctx_st *context, const char *pem);
