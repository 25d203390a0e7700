/* session.h: TLS on a stream, and the proxy's own certificate authority. */
#pragma once

#include <sys/types.h>

#include "platform/base/buffer.h"
#include "platform/base/error.h"
#include "platform/net/host.h"

struct ssl_ctx_st;
struct stream;
struct tls_authority;

/* authority.c. With NULL paths, makes a throwaway one whose key never leaves memory. */
struct tls_authority *tls_authority_create(const char *certificate_path, const char *key_path,
					   struct error *err);
void tls_authority_free(struct tls_authority *authority);
/* Appends the authority's certificate as PEM. */
void tls_authority_export(const struct tls_authority *authority, struct buffer *pem);
/* A new session that presents a certificate for host, or NULL. */
struct ssl_st *tls_authority_session(struct tls_authority *authority, const struct host *host);

/* roots.c. Appends the certificate blocks of a PEM file, and nothing else that it holds. */
void tls_append_certificates(struct buffer *pem, const char *path);
/* The file of roots that this machine trusts, or NULL. */
const char *tls_system_bundle(void);
/* The files whose certificates servers are verified against. */
strings tls_root_files(struct arena *arena);
/* Makes the process's one client context trust them. */
void tls_trust_roots(struct ssl_ctx_st *context);

/* tls.c. Each starts a handshake. tls_accept() reads the hello from the stream's input. */
bool tls_accept(struct stream *stream, struct tls_authority *authority, const struct host *host,
		struct error *err);
bool tls_connect(struct stream *stream, const struct host *host, struct error *err);

enum tls_progress { TLS_WAITING, TLS_DONE, TLS_FAILED };
enum tls_progress tls_handshake(struct stream *stream, struct error *err);

/* As recv() and send(). */
ssize_t tls_read(struct stream *stream, char *bytes, size_t size);
ssize_t tls_write(struct stream *stream, const char *bytes, size_t size);
/* Whether input waits where poll cannot see it. */
bool tls_has_more(const struct stream *stream);
/* Announces the end. False, with EAGAIN, while the socket has no room for that. */
bool tls_finish(struct stream *stream);
void tls_close(struct stream *stream);
