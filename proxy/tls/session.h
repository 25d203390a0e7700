/* session.h: TLS on a stream. */
#pragma once

#include <sys/types.h>

#include "platform/base/error.h"
#include "platform/net/host.h"
#include "proxy/tls/leaf.h"

struct stream;

/* Loads all that TLS needs from files. Call it once, before anything else here. */
bool tls_prepare(const char *roots, struct error *err);

bool tls_is_prepared(void);

/* Each starts a handshake. tls_accept() reads the hello from the stream's input. */
bool tls_accept(struct stream *stream, const struct host *host, certificate_source *fetch,
		void *context, struct error *err);
bool tls_connect(struct stream *stream, const struct host *host, struct error *err);

/* After tls_connect(): a list of protocols for the server to choose from. */
void tls_offer(struct stream *stream, const char *protocols);

/* TLS_NO_PROTOCOL is a failure too: the server speaks none of those offered. */
enum tls_progress { TLS_WAITING, TLS_DONE, TLS_FAILED, TLS_NO_PROTOCOL };
enum tls_progress tls_handshake(struct stream *stream, struct error *err);

enum tls_protocol { TLS_UNNAMED, TLS_HTTP1, TLS_HTTP2 };
/* What the handshake chose. */
enum tls_protocol tls_protocol(const struct stream *stream);

/* As recv() and send(). */
ssize_t tls_read(struct stream *stream, char *bytes, size_t size);
ssize_t tls_write(struct stream *stream, const char *bytes, size_t size);
/* Whether input waits where poll cannot see it. */
bool tls_has_more(const struct stream *stream);
/* Announces the end. False, with EAGAIN, while the socket has no room for that. */
bool tls_finish(struct stream *stream);
void tls_close(struct stream *stream);
