/* rewrite.h: putting the real secrets into one request. Faults never quote a secret. */
#pragma once

#include "proxy/http/head.h"
#include "proxy/inject/sigv4.h"
#include "proxy/protocol.h"

struct rewrite;

/* What only the parent can do. */
struct rewrite_services {
	void *context;
	/* An empty file, or -1. */
	int (*open_spool)(void *context);
	aws_signer *sign;
};

/* Borrows secrets and services. Swaps in the head, which then borrows from the result. */
struct rewrite *rewrite_begin(const struct host_secrets *secrets,
			      const struct rewrite_services *services, struct http_head *head,
			      const char **fault);
void rewrite_free(struct rewrite *rewrite);

/* If so, give the whole body to rewrite_spool(), and take it back from rewrite_replay(). */
bool rewrite_needs_body(const struct rewrite *rewrite);
const char *rewrite_spool(struct rewrite *rewrite, const char *bytes, size_t size, bool last);
/* Appends the next piece. Returns false with the last one. */
bool rewrite_replay(struct rewrite *rewrite, struct buffer *out);
/* Otherwise the body streams through here. */
void rewrite_content(struct rewrite *rewrite, const char *bytes, size_t size, bool last,
		     struct buffer *out);

/* Sets the length and the signature. Returns a fault, or NULL. */
const char *rewrite_finish_head(struct rewrite *rewrite, struct http_head *head);
