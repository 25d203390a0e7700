/* host_policy.h: a running command's hosts: the settings, its session's approvals, and asking. */
#pragma once

#include <uv.h>

#include "engine/events/question.h"
#include "engine/policy/hosts.h"
#include "engine/run/live_settings.h"
#include "engine/run/proxy/host_reviews.h"
#include "engine/run/proxy/monitor.h"
#include "engine/run/report/report.h"
#include "engine/session/declines.h"
#include "proxy/protocol.h"

struct host_policy {
	struct arena arena;
	uv_loop_t *loop;
	struct live_settings *settings;
	struct client *client;
	struct report *report;
	const struct injection *injection;
	host_patterns carried;

	strings approved;	     /* on our own terminal, where the command is its own session */
	const struct question *once; /* while the connections that waited for it are judged */
	struct declines declined, unanswered;
	struct host_reviews reviews;
	uint64_t checked_at;
	unsigned changes; /* other than to the settings */
};

/* Asks nobody, and looks at no file. */
struct verdict host_policy_judge(const struct host_policy *policy, const struct destination *to);
/* Follows the settings files, and puts the question if one is due. */
struct host_decision host_policy_decide(struct host_policy *policy, struct arena *arena,
					const struct destination *to, enum route route);
void host_policy_take_answer(struct host_policy *policy, const struct question *question,
			     enum answer answer);

/* Takes in any change to the settings files. */
void host_policy_refresh(struct host_policy *policy);
