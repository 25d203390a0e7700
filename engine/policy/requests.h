/* requests.h: which requests a command may send to a host that it can reach. */
#pragma once

#include "engine/policy/verdict.h"
#include "platform/net/http_request.h"

struct request_verdict {
	struct verdict verdict; /* unlisted: no allow rule covers it */

	int status;	  /* to refuse it with */
	const char *cure; /* where the request itself has to change; else NULL */
	bool writes, ask_each_time;
	bool declined;	/* set by whoever asks: a person has said No */
	bool ambiguous; /* refused since its path is not in its normal form */
};

/* of_host is the verdict on the host. The result borrows from arena and settings. */
struct request_verdict requests_judge(struct arena *arena, const struct settings *settings,
				      struct verdict of_host, const struct host *host,
				      uint16_t port, const struct request_summary *request);
/* Whether even hosts without rules have each request looked at, as under srt. */
bool requests_all_judged(const struct settings *settings);
