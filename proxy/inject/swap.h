/* swap.h: the secrets that the proxy puts back in place of their sentinels. */
#pragma once

#include "platform/base/buffer.h"
#include "platform/net/host.h"

/* How every sentinel starts, except a whole token's. */
#define SENTINEL_PREFIX "fake_value_"

struct swap {
	const char *sentinel, *secret;
	bool to_any_domain; /* no injectHosts were given: any allowedDomains entry will do */
	VEC(struct host_pattern) hosts;
};

typedef VEC(const struct swap *) swaps;

struct aws_pair {
	const struct swap *key_id, *secret_key, *session_token;
};

struct injection {
	swaps swaps;
	VEC(struct aws_pair) aws_pairs;
	bool over_plain_http;
	bool pass_streaming, pass_presigned, pass_sigv4a;
};

bool swap_goes_to(const struct swap *swap, const struct host *host, bool in_domains);

/* Replaces sentinels in text that comes in pieces. Start one with the swaps, and zeros. */
struct swapper {
	swaps swaps;
	struct buffer held; /* may be the start of a sentinel */
};

void swapper_feed(struct swapper *swapper, const char *bytes, size_t size, bool last,
		  struct buffer *out);
