/* http_request.h: as much of a request as is judged. It holds no query and no header. */
#pragma once

#include <stdbool.h>

/* What the reader of a request found wrong with it. */
enum request_defect {
	DEFECT_NONE,
	DEFECT_MISDIRECTED, /* it names another host or port than its connection */
	DEFECT_REROUTED,    /* a header has servers take another path or host */
	DEFECT_UPGRADE,	    /* to a protocol that could carry further requests */
	DEFECT_LONG_PATH,
	DEFECT_NOT_HTTP,       /* no request at all, but a tunnel with another protocol */
	DEFECT_UNREADABLE_TLS, /* the same, inside TLS */
	DEFECTS,
};

enum request_trait {
	TRAIT_SECURE = 1 << 0, /* its scheme is https */
	TRAIT_BODY = 1 << 1,
	TRAIT_QUERY = 1 << 2,
	TRAIT_DISGUISED = 1 << 3, /* it names a second method, or opens a WebSocket */
};

struct request_summary {
	const char *method, *path; /* as spelled; empty for a tunnel */
	unsigned traits;
	enum request_defect defect;
};

static inline bool request_is_tunnel(const struct request_summary *request) {
	return request->defect >= DEFECT_NOT_HTTP;
}

/* The traits of what follows the path in a URL. */
unsigned request_query_traits(const char *query);
