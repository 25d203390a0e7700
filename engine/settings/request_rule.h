/* request_rule.h: what an entry of the six request lists says. */
#pragma once

#include "engine/settings/settings.h"
#include "platform/net/url_glob.h"

/* One HOST[/PATH]. */
struct request_target {
	const struct host_pattern *host; /* NULL: any, for an exception that names none */
	const struct url_glob *path;	 /* NULL: all of the host */
	bool conditional;		 /* by "when", which only srt's library can judge */
	const char *why;		 /* for a verdict: names the rule, after its own reason */
};
typedef VEC(struct request_target) request_targets;

struct request_rule {
	request_targets targets, exceptions;
	bool ask_each_time;
};

void request_rule_interpret(struct settings *settings, struct entry *entry);
