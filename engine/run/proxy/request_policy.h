/* request_policy.h: a running command's requests: the rules, and asking about them. */
#pragma once

#include "engine/run/proxy/host_policy.h"

/* Zero-initialise one, but for hosts. Requests are told apart by method, host, port and path. */
struct request_policy {
	struct arena arena;
	struct host_policy *hosts;
	struct map allowed; /* while the command runs */
	struct declines declined, unanswered;
	const struct question *answered; /* only while those that waited for it are reconsidered */
	bool granted;
};

struct request_decision request_policy_decide(struct request_policy *policy, struct arena *arena,
					      const struct destination *to, enum route route,
					      const struct request_summary *request, bool may_wait);
/* Reconsider what waits, then set answered to NULL. */
void request_policy_take_answer(struct request_policy *policy, const struct question *question,
				enum answer answer);
