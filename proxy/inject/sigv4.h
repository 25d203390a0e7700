/* sigv4.h: signing an AWS request again, for the real key. */
#pragma once

#include "proxy/http/head.h"
#include "proxy/protocol.h"

/* The signature of the canonical request with that hash, in hexadecimal; or NULL. */
typedef const char *aws_signer(void *context, struct arena *arena, const struct aws_key *key,
			       const char *scope, const char *date, const char *hash);

struct sigv4 {
	const struct aws_key *key; /* NULL: nothing to sign */
	bool untouched;		   /* a form that cannot be signed, to be passed on as it is */
	bool hashes_body;
	const char *scope; /* DATE/REGION/SERVICE/aws4_request */
	strings scope_parts, signed_headers;
};

/* Looks at a request before any swap. Each returns why the request is refused, or NULL. */
const char *sigv4_recognise(struct arena *arena, struct sigv4 *signature,
			    const struct host_secrets *secrets, const struct http_head *head);
/* body_hash is NULL unless hashes_body. */
const char *sigv4_sign(struct arena *arena, const struct sigv4 *signature, struct http_head *head,
		       const char *body_hash, aws_signer *sign, void *context);
