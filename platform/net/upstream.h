/* upstream.h: the proxy that this machine itself must go through. */
#pragma once

#include "platform/base/error.h"
#include "platform/net/host.h"

#define UPSTREAM_WANTS_CREDENTIALS "status 407; check the user and password in its URL"

struct upstream_proxy {
	struct host host;
	uint16_t port; /* 0: none */
	bool tls;
	const char *authorization; /* the header's value, or NULL */
};

struct upstream {
	struct upstream_proxy for_tunnels, for_plain_http;
	strings bypass;
};

/* An error never quotes the URL, which may hold a password. */
bool upstream_parse(struct arena *arena, struct upstream_proxy *proxy, const char *url,
		    struct error *err);
/* The proxy for this destination, or NULL to dial it directly. */
const struct upstream_proxy *upstream_choose(const struct upstream *upstream,
					     const struct host *host, uint16_t port,
					     bool plain_http);
