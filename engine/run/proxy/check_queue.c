/* check_queue.c: the HTTP requests that the worker wants judged, until each is settled. */
#include "engine/run/proxy/check_queue.h"

#include <string.h>

#include "engine/run/proxy/traffic.h"
#include "platform/base/text.h"

struct queued_check {
	TAILQ_ENTRY(queued_check) link;
	uint64_t id;
	uint32_t number;
	struct destination to;
	enum route route;
	struct request_summary request;
	bool waits;
	struct arena arena; /* once it is queued */
};

void check_queue_init(struct check_queue *queue, const struct monitor_config *config) {
	queue->config = config;
	TAILQ_INIT(&queue->checks);
}

static struct reply reply_for(const struct request_decision *decision) {
	const struct host_decision *host = &decision->host;
	const struct request_verdict *request = &decision->request;
	struct reply reply = {REPLY_CHECK, OUTCOME_REFUSED};

	if (host->outcome != HOST_ALLOWED)
		return reply;
	if (request->verdict.decision == ALLOW)
		return (struct reply){REPLY_CHECK, OUTCOME_ALLOWED, .epoch = host->epoch,
				      .handling = host->handling, .watched = decision->answered};
	reply.outcome = request->ambiguous ? OUTCOME_AMBIGUOUS : OUTCOME_REQUEST_REFUSED;
	reply.code = request->status;
	text_copy(reply.text, sizeof(reply.text), request->verdict.reason);
	return reply;
}

/* Gives the verdict, if there is one yet. Returns whether the check has to be kept. */
static bool consider(const struct check_queue *queue, struct queued_check *check, bool may_wait) {
	auto_arena struct arena arena = {0};
	const struct monitor_config *config = queue->config;
	struct request_decision decision = config->hooks.decide_request(
		config->hooks.context, &arena, &check->to, check->route, &check->request, may_wait);

	check->waits = decision.host.outcome == HOST_ALLOWED
			       ? decision.request.verdict.decision == ASK
			       : decision.host.outcome == HOST_WAITS && may_wait;
	if (check->waits)
		return true;

	struct reply reply = reply_for(&decision);
	reply.id = check->id;
	reply.number = check->number;
	if (reply.outcome == OUTCOME_REFUSED)
		traffic_refused(config->traffic, &check->to, decision.host.reason);
	else if (reply.outcome != OUTCOME_ALLOWED)
		traffic_request_refused(config->traffic, &check->to, &check->request,
					&decision.request);
	config->hooks.send(config->hooks.context, &reply, -1);
	return reply.watched;
}

static void enqueue(struct check_queue *queue, const struct queued_check *check) {
	struct queued_check *kept = xcalloc(1, sizeof(*kept));

	*kept = *check;
	kept->request.method = arena_strdup(&kept->arena, check->request.method);
	kept->request.path = arena_strdup(&kept->arena, check->request.path);
	TAILQ_INSERT_TAIL(&queue->checks, kept, link);
	queue->count++;
}

static void drop(struct check_queue *queue, struct queued_check *check) {
	TAILQ_REMOVE(&queue->checks, check, link);
	queue->count--;
	arena_free(&check->arena);
	free(check);
}

const char *check_queue_add_path(struct check_queue *queue, const char *piece) {
	size_t length = strlen(queue->path);

	if (length + strlen(piece) > MAX_URL_PATH)
		return "a path that is too long";
	text_copy(queue->path + length, sizeof(queue->path) - length, piece);
	return NULL;
}

const char *check_queue_add(struct check_queue *queue, const struct flow *flow,
			    const struct request *request) {
	const struct monitor_hooks *hooks = &queue->config->hooks;
	const char *fault = check_queue_add_path(queue, request->text);
	struct queued_check check = {
		.id = flow->id,
		.number = request->number,
		.to = flow->to,
		.route = flow->route,
		.request = {request->method, queue->path, request->flag, request->port}};

	if (fault != NULL)
		return fault;
	if (request->port >= DEFECTS || !route_is_judged(flow->route))
		return "an unknown defect, or a request where none is read";
	if (flow->local)
		hooks->send(hooks->context,
			    &(struct reply){REPLY_CHECK, OUTCOME_ALLOWED, flow->id,
					    .epoch = flow->epoch, .number = check.number},
			    -1);
	else if (consider(queue, &check, queue->count < MAX_CHECKS))
		enqueue(queue, &check);
	queue->path[0] = '\0';
	return NULL;
}

static void finish(struct check_queue *queue, struct queued_check *check, int status) {
	traffic_request_asked(queue->config->traffic, &check->to, &check->request, !check->waits,
			      status);
	drop(queue, check);
}

const char *check_queue_finish(struct check_queue *queue, uint64_t id, uint32_t number,
			       int status) {
	struct queued_check *check;

	if (status > 999)
		return "a status out of range";
	TAILQ_FOREACH (check, &queue->checks, link) {
		if (check->id == id && check->number == number) {
			finish(queue, check, status);
			break;
		}
	}
	return NULL; /* a withdrawal may have crossed the verdict */
}

void check_queue_reconsider(struct check_queue *queue) {
	for (struct queued_check *check = TAILQ_FIRST(&queue->checks), *next; check != NULL;
	     check = next) {
		next = TAILQ_NEXT(check, link);
		if (check->waits && !consider(queue, check, true))
			drop(queue, check);
	}
}

void check_queue_forget(struct check_queue *queue, uint64_t id) {
	for (struct queued_check *check = TAILQ_FIRST(&queue->checks), *next; check != NULL;
	     check = next) {
		next = TAILQ_NEXT(check, link);
		if (check->id == id)
			finish(queue, check, 0);
	}
}
