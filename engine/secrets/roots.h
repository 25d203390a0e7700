/* roots.h: the certificates that this machine trusts. OpenSSL must be loaded. */
#pragma once

#include "platform/base/buffer.h"

/* The file of roots that this machine trusts, or NULL. */
const char *tls_system_bundle(void);
/* That one or the user's choice, or else a file for each root; and the user's additions. */
strings tls_root_files(struct arena *arena);
/* Appends the certificate blocks of a PEM file, and nothing else that it holds. */
void tls_append_certificates(struct buffer *pem, const char *path);
/* All that servers are verified against, as PEM: the worker cannot open a file. */
const char *tls_all_roots(struct arena *arena);
