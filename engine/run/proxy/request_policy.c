/* request_policy.c: a running command's requests: the rules, and asking about them. */
#include "engine/run/proxy/request_policy.h"

#include "engine/session/client.h"
#include "platform/base/text.h"

static void settle(struct request_decision *decision, enum decision outcome, const char *reason) {
	decision->request.verdict.decision = outcome;
	decision->request.verdict.reason = reason;
}

static bool is_answered(const struct request_policy *policy, const char *key) {
	return policy->answered != NULL && text_equal(policy->answered->key, key);
}

static void consult(struct request_policy *policy, struct arena *arena,
		    struct request_decision *decision, const struct question *question,
		    bool may_wait) {
	struct client *client = policy->hosts->client;
	const char *key = question->key;

	decision->answered = policy->granted && is_answered(policy, key);
	if (decision->answered ||
	    (question->can_remember && map_get(&policy->allowed, key) != NULL))
		settle(decision, ALLOW, question->reason);
	else if ((decision->request.declined = declines_hold(&policy->declined, key)))
		settle(decision, DENY,
		       arena_printf(arena, REASON_USER_DENIED "; %s", question->reason));
	else if (!may_wait || declines_hold(&policy->unanswered, key) ||
		 !(client_is_asking(client, key) || client_ask(client, question)))
		settle(decision, DENY,
		       arena_printf(arena, "%s, and nobody could be asked", question->reason));
}

struct request_decision request_policy_decide(struct request_policy *policy, struct arena *arena,
					      const struct destination *to, enum route route,
					      const struct request_summary *request,
					      bool may_wait) {
	struct host_policy *hosts = policy->hosts;
	struct request_decision decision = {host_policy_decide(hosts, arena, to, route)};

	if (decision.host.outcome != HOST_ALLOWED)
		return decision;
	decision.request =
		requests_judge(arena, hosts->settings->current, host_policy_judge(hosts, to),
			       &to->host, to->port, request);

	const struct verdict *verdict = &decision.request.verdict;
	if (verdict->decision == DENY || (verdict->decision == ALLOW && policy->answered == NULL))
		return decision;

	struct question question = {
		.kind = QUESTION_REQUEST,
		.can_remember = !decision.request.ask_each_time,
		.command = report_label(hosts->report),
		.host = to->host.name,
		.process = to->process,
		.port = to->port,
		.method = request->method,
		.path = report_redact(arena, hosts->report, request->path),
		.writes = decision.request.writes,
		.reason = verdict->reason,
	};
	/* A Yes covers neither a twin that carries a body, nor one with another hidden secret. */
	question.key = arena_printf(arena, "%d %s %s %s", question.writes, request->method,
				    host_format(arena, &to->host, to->port), request->path);
	if (verdict->decision == ASK) {
		consult(policy, arena, &decision, &question, may_wait);
	} else if (!policy->granted && is_answered(policy, question.key)) {
		/* A No holds for what waited, even if the settings have come to allow it. */
		decision.request.declined = true;
		decision.request.verdict = (struct verdict){DENY, REASON_USER_DENIED};
	}
	return decision;
}

void request_policy_take_answer(struct request_policy *policy, const struct question *question,
				enum answer answer) {
	if (answer < ANSWER_YES)
		declines_add(answer == ANSWER_NONE ? &policy->unanswered : &policy->declined,
			     question->key);
	policy->answered = answer != ANSWER_NONE ? question : NULL;
	policy->granted = answer >= ANSWER_YES;
	if (answer > ANSWER_YES)
		map_mark(&policy->arena, &policy->allowed, question->key);
}
