/* host_policy.c: a running command's hosts: the settings, its session's approvals, and asking. */
#include "engine/run/proxy/host_policy.h"

#include "engine/explain/cure.h"
#include "engine/policy/host_rules.h"
#include "engine/run/report/report.h"
#include "engine/session/client.h"
#include "engine/session/reviewer.h"
#include "engine/session/target.h"

static bool is_for_reviewer(const struct settings *settings, const struct destination *to,
			    const struct verdict *verdict) {
	return verdict->unlisted && reviewer_in_force(settings) &&
	       hosts_open_to_review(settings, &to->host);
}

static bool waited_for_once(const struct host_policy *policy, const struct destination *to) {
	return policy->once != NULL && question_is_about(policy->once, to->host.name) &&
	       policy->once->port == to->port;
}

static struct host_grants grants_for(const struct host_policy *policy,
				     const struct destination *to) {
	const struct shared_state *state = client_state(policy->client);

	return (struct host_grants){strings_contain(&policy->approved, to->host.name)
					    ? policy->approved
					    : state->approved,
				    policy->carried,
				    client_in_session(policy->client),
				    state->read_only,
				    policy->settings->initial,
				    to->allowed_once || waited_for_once(policy, to)};
}

struct verdict host_policy_judge(const struct host_policy *policy, const struct destination *to) {
	struct host_grants grants = grants_for(policy, to);

	if (to->malformed)
		return (struct verdict){DENY, REASON_MALFORMED};

	struct verdict verdict =
		hosts_judge(policy->settings->current, &grants, &to->host, to->port);
	if (!is_for_reviewer(policy->settings->current, to, &verdict))
		return verdict;
	switch (host_reviews_state(&policy->reviews, to->host.name, to->port)) {
	case HOST_REVIEW_YES:
		return (struct verdict){ALLOW, "the reviewer approved it",
					.has_rules = verdict.has_rules};
	case HOST_REVIEW_NO:
		return (struct verdict){DENY, REASON_REVIEWER_DENIED};
	default:
		verdict.decision = ASK;
		verdict.entry = NULL;
		return verdict;
	}
}

static bool ask(struct host_policy *policy, const struct destination *to,
		const struct verdict *verdict) {
	const struct settings *settings = policy->settings->current;
	auto_arena struct arena arena = {0};
	enum scope scope = hosts_saving_scope(settings);
	struct question question = {
		.kind = QUESTION_HOST,
		.can_narrow = true,
		.needs_user_scope = scope == SCOPE_USER,
		.file = places_shorten(&arena, &settings->places, settings_file(settings, scope)),
		.can_remember = hosts_can_remember(settings),
		.command = report_label(policy->report),
		.host = to->host.name,
		.process = to->process,
		.port = to->port,
		.can_limit = client_in_session(policy->client) &&
			     host_reading_obstacle(policy->settings->initial, &to->host,
						   to->port) == NULL,
	};

	/* A lookup alone is not worth a question: the connection that follows it will ask. */
	if (is_for_reviewer(settings, to, verdict) &&
	    (to->port == 0 || host_reviews_ask(&policy->reviews, policy->loop, settings,
					       &question) == HOST_REVIEW_PENDING))
		return true;
	if (declines_hold(&policy->unanswered, to->host.name) || !client_can_ask(policy->client))
		return false;
	return to->port == 0 || client_is_asking_about(policy->client, to->host.name) ||
	       client_ask(policy->client, &question);
}

static bool is_terminated(const struct settings *settings, const struct destination *to) {
	return settings_first(settings, KEY_TLS) != NULL &&
	       host_reading_obstacle(settings, &to->host, to->port) == NULL;
}

/* The server will only say that the login is wrong. */
static void explain_sentinel(const struct host_policy *policy, struct arena *arena,
			     const struct destination *to) {
	if (injection_select(arena, policy->injection, &to->host, false).swaps.count == 0)
		return;

	const char *target = host_format(arena, &to->host, to->port);
	if (report_first_time(policy->report, arena_printf(arena, "no secret for %s", target)))
		report_remark(
			policy->report,
			"%s got no masked secret, since only a request rule admits it; add it "
			"to sandbox.network.allowedDomains, and its rules still hold",
			target);
}

static struct host_decision allow(const struct host_policy *policy, struct arena *arena,
				  const struct destination *to, enum route route,
				  const struct verdict *verdict) {
	const struct settings *initial = policy->settings->initial;
	const struct settings *current = policy->settings->current;
	bool tunnel = route == ROUTE_TUNNEL;
	struct host_decision decision = {
		HOST_ALLOWED, .epoch = policy->settings->changes + policy->changes,
		.handling = {.terminate =
				     tunnel && (verdict->has_rules || is_terminated(initial, to)),
			     .check_each = verdict->has_rules || requests_all_judged(initial),
			     .has_rules = verdict->has_rules,
			     .tls_only = tunnel && settings_flag(initial, KEY_SRT_REFUSE_OPAQUE)},
		.once = waited_for_once(policy, to)};
	/* No secret for a person's Yes, nor for a request rule, which any repository may add. */
	bool listed = verdict->entry != NULL && verdict->entry->request == NULL;
	bool readable =
		tunnel ? is_terminated(initial, to) : settings_flag(initial, KEY_PLAINTEXT_INJECT);

	if (decision.handling.tls_only && !decision.handling.terminate)
		return (struct host_decision){HOST_REFUSED, REASON_OPAQUE};
	settings_each (entry, current, KEY_SRT_MITM_DOMAINS)
		if (host_pattern_matches(entry->host, &to->host, to->port))
			decision.proxy_socket = settings_first(current, KEY_SRT_MITM_SOCKET)->path;
	if (listed && readable && policy->injection->swaps.count > 0) {
		decision.secrets = injection_select(arena, policy->injection, &to->host,
						    hosts_in_domains(current, &to->host, to->port));
		injection_configure(&decision.secrets, current);
		decision.handling.has_secrets = decision.secrets.swaps.count > 0;
	} else if (readable && verdict->entry != NULL && !listed && to->port != 0) {
		explain_sentinel(policy, arena, to);
	}
	return decision;
}

void host_policy_refresh(struct host_policy *policy) {
	if (policy->checked_at != uv_now(policy->loop)) { /* at most once a millisecond */
		policy->checked_at = uv_now(policy->loop);
		live_settings_refresh(policy->settings, false);
	}
}

struct host_decision host_policy_decide(struct host_policy *policy, struct arena *arena,
					const struct destination *to, enum route route) {
	host_policy_refresh(policy);

	struct verdict verdict = host_policy_judge(policy, to);
	if (verdict.decision == ALLOW)
		return allow(policy, arena, to, route, &verdict);
	if (verdict.decision == ASK && declines_hold(&policy->declined, to->host.name))
		return (struct host_decision){HOST_REFUSED, REASON_USER_DENIED};
	return (struct host_decision){
		verdict.decision == ASK && ask(policy, to, &verdict) ? HOST_WAITS : HOST_REFUSED,
		verdict.reason};
}

/* A session's Yes only says to judge again: what it grants comes with its state. */
void host_policy_take_answer(struct host_policy *policy, const struct question *question,
			     enum answer answer) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = policy->settings->current;
	struct error err;

	if (answer < ANSWER_READS)
		declines_add(answer == ANSWER_NONE ? &policy->unanswered : &policy->declined,
			     question->host);
	else if (answer == ANSWER_ONCE)
		policy->once = question;
	else if (answer >= ANSWER_YES && !client_in_session(policy->client))
		vec_push(&policy->arena, &policy->approved,
			 arena_strdup(&policy->arena, question->host));
	if ((answer > ANSWER_YES || answer == ANSWER_NEVER) &&
	    !hosts_remember(settings, hosts_saving_scope(settings),
			    target_entry(&arena, question, TARGET_HOST), answer != ANSWER_NEVER,
			    &err))
		say_error(&err);
}
