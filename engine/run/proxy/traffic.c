/* traffic.c: what became of a command's connections. */
#include "engine/run/proxy/traffic.h"

#include <inttypes.h>
#include <string.h>

#include "engine/explain/cure.h"
#include "engine/explain/request_cure.h"
#include "engine/run/proxy/host_policy.h"
#include "engine/run/report/report.h"
#include "engine/session/client.h"
#include "platform/base/text.h"
#include "platform/net/address.h"

enum { MAX_LOGGED_TARGETS = 4096, MAX_REMARKS = 20, MAX_SHOWN_PATH = 500 };

struct traffic {
	struct arena arena;
	const struct host_policy *policy;
	struct report *report;
	/* All of a command's connections to one host and port make one line of the log. */
	VEC(struct event *) totals;
	struct map totals_by_target;
	uint64_t unlogged; /* connections to further targets */
	size_t remarks;
	bool overload_said[2];
};

struct traffic *traffic_create(const struct host_policy *policy) {
	struct traffic *traffic = xcalloc(1, sizeof(*traffic));

	*traffic = (struct traffic){.policy = policy, .report = policy->report};
	return traffic;
}

/* With no reason, it has the policy's. */
static struct event host_event(struct arena *arena, const struct traffic *traffic,
			       const struct destination *to, enum event_verdict outcome,
			       const char *reason) {
	struct verdict verdict = host_policy_judge(traffic->policy, to);
	struct event event = {
		.kind = EVENT_HOST,
		.verdict = outcome,
		.target = host_format(arena, &to->host, to->port),
		.process = to->process,
		.reason = reason ?: verdict.reason,
		.host = to->malformed ? NULL : to->host.name,
		.port = to->port,
	};

	return report_event(arena, traffic->report, event,
			    reason == NULL || verdict.decision == DENY ? verdict.entry : NULL);
}

/* NULL past the limit. */
static struct event *total_for(struct traffic *traffic, const struct destination *to) {
	auto_arena struct arena arena = {0};
	const char *target = host_format(&arena, &to->host, to->port);
	struct event *total = map_get(&traffic->totals_by_target, target);

	if (total != NULL || traffic->totals.count == MAX_LOGGED_TARGETS)
		return total;

	struct event first = host_event(&arena, traffic, to, VERDICT_ALLOW, NULL);
	total = arena_new(&traffic->arena, struct event);
	*total = event_copy(&traffic->arena, &first);
	map_put(&traffic->arena, &traffic->totals_by_target, arena_strdup(&traffic->arena, target),
		total);
	vec_push(&traffic->arena, &traffic->totals, total);
	report_log(traffic->report, total);
	return total;
}

void traffic_change(struct traffic *traffic, const struct flow *flow, enum flow_change change) {
	auto_arena struct arena arena = {0};
	struct event *total = change != FLOW_MOVED ? total_for(traffic, &flow->to) : NULL;

	if (total != NULL) {
		total->sent += flow->sent;
		total->received += flow->received;
	}
	traffic->unlogged += total == NULL && change == FLOW_OPENED;
	if (!client_in_session(traffic->policy->client))
		return;

	struct event event = host_event(&arena, traffic, &flow->to, VERDICT_ALLOW, NULL);
	event.connection = flow->number;
	event.sent = flow->sent;
	event.received = flow->received;
	event.open = change != FLOW_CLOSED;
	client_report(traffic->policy->client, &event);
}

/* violation has its cure and proposal already, if there are any. */
static void refuse(struct traffic *traffic, const struct destination *to, const char *reason,
		   struct violation violation, const char *address) {
	auto_arena struct arena arena = {0};
	const char *target = host_format(&arena, &to->host, to->port);
	const char *who = to->process[0] != '\0' ? arena_printf(&arena, " (%s)", to->process)
			  : to->port == 0	 ? " (name lookup)"
						 : "";

	violation.line = arena_printf(&arena, "deny network-outbound %s (%s)", target, reason);
	violation.what = arena_printf(&arena, "%s%s: %s", target, who, reason);

	struct event event = host_event(&arena, traffic, to, VERDICT_DENY, reason);
	event.address = address;
	report_violation(traffic->report, &violation, event);
}

static bool may_propose(const struct traffic *traffic, const struct destination *to) {
	const struct host *host = &to->host;
	bool special = host->is_address && !address_is_loopback(&host->address) &&
		       address_class(&host->address) != NULL;

	return host_policy_judge(traffic->policy, to).unlisted && !special &&
	       !declines_hold(&traffic->policy->declined, host->name) &&
	       hosts_saving_scope(traffic->policy->settings->current) != SCOPE_COUNT;
}

void traffic_refused(struct traffic *traffic, const struct destination *to, const char *reason) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = traffic->policy->settings->current;
	struct verdict verdict = host_policy_judge(traffic->policy, to);
	struct violation violation = {0};
	/* A person may think again, but a model is not to argue with a No. */
	bool declined = traffic->policy->report->for_model &&
			declines_hold(&traffic->policy->declined, to->host.name);

	/* Where the host is fine, the reason has the cure. */
	if (verdict.decision == DENY && verdict.entry != NULL && verdict.entry->request != NULL &&
	    !verdict.has_rules)
		violation.cure = cure_by_removing(&arena, settings, verdict.entry);
	else if (!to->malformed && !declined && verdict.decision != ALLOW &&
		 (verdict.unlisted || !verdict.has_rules))
		violation.cure = hosts_cure(&arena, settings, &to->host, to->port);
	if (may_propose(traffic, to))
		violation.proposal = (struct proposal){
			KEY_ALLOWED_DOMAINS, hosts_entry_for(&arena, &to->host, to->port)};
	refuse(traffic, to, reason, violation, NULL);
}

void traffic_address_refused(struct traffic *traffic, const struct destination *to,
			     const char *reason, const struct in6_addr *address) {
	auto_arena struct arena arena = {0};
	struct host host;

	host_from_address(&host, address);
	refuse(traffic, to, reason,
	       (struct violation){.cure = hosts_cure(&arena, traffic->policy->settings->current,
						     &host, to->port)},
	       host.name);
}

static struct event request_event(struct arena *arena, const struct traffic *traffic,
				  const struct destination *to,
				  const struct request_summary *request, struct event event,
				  const struct entry *rule) {
	event.kind = EVENT_HOST;
	event.target = host_format(arena, &to->host, to->port);
	event.process = to->process;
	event.host = to->host.name;
	event.port = to->port;
	if (request_is_tunnel(request)) {
		event.status = 0;
	} else {
		event.method = request->method;
		event.path = request->path;
	}
	event = report_event(arena, traffic->report, event, rule);
	/* Only after redacting: a secret cut in two would not be found. */
	if (event.path != NULL && strlen(event.path) > MAX_SHOWN_PATH)
		event.path = arena_printf(arena, "%.*s...", MAX_SHOWN_PATH, event.path);
	return event;
}

void traffic_request_refused(struct traffic *traffic, const struct destination *to,
			     const struct request_summary *request,
			     const struct request_verdict *result) {
	auto_arena struct arena arena = {0};
	bool secure = request->traits & TRAIT_SECURE;
	struct event event = request_event(&arena, traffic, to, request,
					   (struct event){.verdict = VERDICT_DENY,
							  .reason = result->verdict.reason,
							  .status = result->status},
					   result->verdict.entry);
	const char *what =
		event.path == NULL
			? event.target
			: arena_printf(&arena, "%s %s://%s%s", event.method,
				       secure ? "https" : "http",
				       host_format(&arena, &to->host,
						   to->port == (secure ? 443 : 80) ? 0 : to->port),
				       event.path);
	struct violation violation = {
		arena_printf(&arena, "deny %s %s (%s)",
			     event.path != NULL ? "http-request" : "network-outbound", what,
			     event.reason),
		arena_printf(&arena, "%s%s: %s", what,
			     to->process[0] != '\0' ? arena_printf(&arena, " (%s)", to->process)
						    : "",
			     event.reason),
		request_cure(&arena, traffic->policy->settings->current, &to->host, to->port,
			     event.path, result)};

	if (event.path != NULL && text_equal(event.path, request->path)) /* whole, with no secret */
		violation.proposal = request_proposal(&arena, traffic->policy->settings->current,
						      &to->host, to->port, event.path, result);
	if (result->declined && traffic->report->for_model)
		violation.cure = NULL;
	report_violation(traffic->report, &violation, event);
}

void traffic_request_asked(struct traffic *traffic, const struct destination *to,
			   const struct request_summary *request, bool allowed, int status) {
	auto_arena struct arena arena = {0};
	struct event event =
		request_event(&arena, traffic, to, request,
			      (struct event){.verdict = allowed ? VERDICT_ALLOW : VERDICT_FAILED,
					     .reason = allowed ? "user allowed"
							       : "the client left before an answer",
					     .status = status},
			      NULL);

	if (allowed || report_first_time(traffic->report, arena_printf(&arena, "%s%s", event.target,
								       event.path ?: ""))) {
		report_log(traffic->report, &event);
		client_report(traffic->policy->client, &event);
	}
}

void traffic_fault(struct traffic *traffic, const struct destination *to, enum fault fault,
		   const char *reason) {
	auto_arena struct arena arena = {0};

	if (fault == FAULT_REQUEST) {
		refuse(traffic, to, reason, (struct violation){0}, NULL);
		return;
	}

	struct event event = host_event(&arena, traffic, to, VERDICT_FAILED, reason);
	if (report_first_time(traffic->report,
			      arena_printf(&arena, "%s %s", event.target, reason))) {
		report_log(traffic->report, &event);
		/* The client is told only "502". A refused connection it can explain by itself. */
		if (fault != FAULT_OTHER && traffic->remarks++ < MAX_REMARKS)
			report_remark(traffic->report, "could not reach %s: %s", event.target,
				      reason);
	}
	client_report(traffic->policy->client, &event);
}

void traffic_overload(struct traffic *traffic, bool descriptors) {
	if (!traffic->overload_said[descriptors])
		report_remark(traffic->report, "connections were turned away: %s",
			      descriptors
				      ? "descriptors ran out; raise the hard limit (ulimit -Hn)"
				      : "a command can have 16384 open at once; close some first");
	traffic->overload_said[descriptors] = true;
}

void traffic_note(const struct traffic *traffic, const char *text) {
	auto_arena struct arena arena = {0};
	struct event event = {.kind = EVENT_GUARD,
			      .verdict = VERDICT_NOTE,
			      .target = WORKER_NAME,
			      .reason = text};

	event = report_event(&arena, traffic->report, event, NULL);
	report_log(traffic->report, &event);
	client_report(traffic->policy->client, &event);
}

void traffic_destroy(struct traffic *traffic) {
	auto_arena struct arena arena = {0};

	vec_each (total, &traffic->totals) {
		(*total)->verdict = VERDICT_CLOSED;
		report_log(traffic->report, *total);
	}
	if (traffic->unlogged > 0)
		traffic_note(traffic,
			     arena_printf(&arena,
					  "%" PRIu64 " allowed connections are not logged, since "
					  "one command's log names %d targets at most",
					  traffic->unlogged, MAX_LOGGED_TARGETS));
	arena_free(&traffic->arena);
	free(traffic);
}
