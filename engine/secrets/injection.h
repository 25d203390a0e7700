/* injection.h: which real secrets each host may have. */
#pragma once

#include "engine/settings/settings.h"
#include "proxy/protocol.h"

struct masked_secret {
	const char *sentinel, *secret;
	bool to_any_domain; /* no injectHosts were given: any allowedDomains entry will do */
	VEC(struct host_pattern) hosts;
};
typedef VEC(const struct masked_secret *) masked_secrets;

struct aws_pair {
	const struct masked_secret *key_id, *secret_key, *session_token;
};

struct injection {
	masked_secrets swaps;
	VEC(struct aws_pair) aws_pairs;
};

/* Borrows from injection. in_domains: an allowedDomains entry names the host. */
struct host_secrets injection_select(struct arena *arena, const struct injection *injection,
				     const struct host *host, bool in_domains);
/* Adds the choices about AWS requests that cannot be signed. */
void injection_configure(struct host_secrets *secrets, const struct settings *settings);
/* A Signature Version 4 in hexadecimal, by a key that injection_select() gave; or NULL. */
const char *injection_sign(struct arena *arena, const struct injection *injection,
			   const struct aws_key *key, const char *scope, const char *date,
			   const char *hash);
