/* upstream.c: the proxy that this machine itself must go through. */
#include "platform/net/upstream.h"

#include <string.h>
#include <strings.h>

#include "platform/base/base64.h"
#include "platform/base/text.h"
#include "platform/net/address.h"

bool upstream_parse(struct arena *arena, struct upstream_proxy *proxy, const char *url,
		    struct error *err) {
	const char *separator = strstr(url, "://");

	*proxy = (struct upstream_proxy){.tls = strncasecmp(url, "https://", 8) == 0};
	if (separator != NULL && !proxy->tls && strncasecmp(url, "http://", 7) != 0)
		return error_set(err, 0, "only http:// and https:// proxies are supported");

	const char *authority = separator != NULL ? separator + 3 : url;
	const char *at = strrchr(authority, '@');
	if (at != NULL) {
		const char *user = text_percent_decode(
			arena, arena_strndup(arena, authority, (size_t)(at - authority)));

		if (strchr(user, ':') == NULL)
			user = arena_printf(arena, "%s:", user);
		proxy->authorization = arena_printf(
			arena, "Basic %s", base64_encode(arena, user, strlen(user), BASE64_PADDED));
		authority = at + 1;
	}
	proxy->port = proxy->tls ? 443 : 80;
	return host_parse_authority(&proxy->host, &proxy->port, authority,
				    strcspn(authority, "/?#")) ||
	       error_set(err, 0, "its host or port is not valid");
}

static bool bypass_covers(const char *entry, const struct host *host, uint16_t port) {
	struct address_range range;
	struct host_pattern pattern;

	if (address_range_parse(&range, entry))
		return host->is_address && address_range_holds(&range, &host->address);
	if (!host_pattern_parse(&pattern, entry + (text_starts(entry, "*.") ? 2 : entry[0] == '.')))
		return false;
	if (host_pattern_matches(&pattern, host, port))
		return true;
	pattern.kind = HOST_SUBDOMAINS;
	return host_pattern_matches(&pattern, host, port);
}

const struct upstream_proxy *upstream_choose(const struct upstream *upstream,
					     const struct host *host, uint16_t port,
					     bool plain_http) {
	const struct upstream_proxy *proxy =
		plain_http ? &upstream->for_plain_http : &upstream->for_tunnels;

	if (proxy->port == 0 || host_is_localhost(host) ||
	    (host->is_address && address_is_loopback(&host->address)))
		return NULL;
	vec_each (entry, &upstream->bypass)
		if (bypass_covers(*entry, host, port))
			return NULL;
	return proxy;
}
