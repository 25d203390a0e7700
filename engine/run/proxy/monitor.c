/* monitor.c: the parent's side of the worker's protocol. */
#include "engine/run/proxy/monitor.h"

#include <string.h>

#include "engine/run/proxy/check_queue.h"
#include "engine/run/proxy/supply.h"
#include "engine/run/proxy/traffic.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

struct monitor {
	const struct monitor_config *config;
	struct flows flows;
	struct check_queue checks;
};

/* The worker's parsing is not relied on: the name is brought to its normal form here. */
static struct destination destination_in(const struct request *request, uint16_t port,
					 const char *process) {
	struct destination to = {.port = port};

	to.malformed = !host_parse(&to.host, request->text, strlen(request->text));
	text_copy(to.process, sizeof(to.process), process);
	return to;
}

static const char *serve_connect(UNUSED struct monitor *monitor, struct flow *flow,
				 const struct request *request) {
	if (request->number >= ROUTES)
		return "an unknown route";
	if (flow->open)
		return "a second server for one client";
	flow->route = request->number;
	flow->to = destination_in(request, request->port, request->process);
	flow->to.malformed |= request->flag != 0 || request->port == 0;
	return flow_connect(flow);
}

static const char *serve_confirm(UNUSED struct monitor *monitor, struct flow *flow,
				 UNUSED const struct request *request) {
	return flow_await(flow, WAITING_TO_CONFIRM);
}

static const char *serve_server_name(UNUSED struct monitor *monitor, struct flow *flow,
				     const struct request *request) {
	flow->named = flow->named ?: xcalloc(1, sizeof(*flow->named));
	*flow->named = destination_in(request, flow->to.port, flow->to.process);
	flow->named->malformed |= request->flag != 0;
	flow->named_allowed = false;
	return flow_await(flow, WAITING_FOR_NAME);
}

/* With no text, it is a refusal. */
static const char *answer(const struct monitor *monitor, const char *text, int fd) {
	const struct monitor_hooks *hooks = &monitor->config->hooks;
	struct reply reply = {REPLY_VERDICT, text != NULL ? OUTCOME_ALLOWED : OUTCOME_REFUSED};

	text_copy(reply.text, sizeof(reply.text), text ?: "");
	hooks->answer(hooks->context, &reply, fd);
	return NULL;
}

static const char *answer_with_file(const struct monitor *monitor, int fd) {
	return answer(monitor, fd >= 0 ? "" : NULL, fd);
}

static const char *serve_lookup(struct monitor *monitor, UNUSED struct flow *flow,
				const struct request *request) {
	auto_arena struct arena arena = {0};
	const struct monitor_config *config = monitor->config;
	struct destination to = destination_in(request, 0, "");
	struct host_decision decision =
		config->hooks.decide(config->hooks.context, &arena, &to, ROUTE_TUNNEL);

	if (decision.outcome == HOST_REFUSED && request->flag != 0)
		traffic_refused(config->traffic, &to, decision.reason);
	return answer(monitor, decision.outcome != HOST_REFUSED ? "" : NULL, -1);
}

static const char *serve_certificate(struct monitor *monitor, struct flow *flow,
				     UNUSED const struct request *request) {
	return answer_with_file(monitor, supply_certificate(monitor->config, flow));
}

static const char *serve_secrets(struct monitor *monitor, struct flow *flow,
				 UNUSED const struct request *request) {
	return answer_with_file(monitor, supply_secrets(monitor->config, flow));
}

static const char *serve_spool(struct monitor *monitor, struct flow *flow,
			       UNUSED const struct request *request) {
	return answer_with_file(monitor, supply_spool(monitor->config, flow));
}

static const char *serve_roots(struct monitor *monitor, UNUSED struct flow *flow,
			       UNUSED const struct request *request) {
	return answer_with_file(monitor, supply_roots());
}

static const char *serve_signature(struct monitor *monitor, struct flow *flow,
				   const struct request *request) {
	auto_arena struct arena arena = {0};

	return answer(monitor, supply_signature(&arena, monitor->config, flow, request), -1);
}

static const char *serve_resume(struct monitor *monitor, UNUSED struct flow *flow,
				const struct request *request) {
	enum { MAX_ERRNO = 4095 };

	if (request->number == EVERY_TICKET || request->port > MAX_ERRNO)
		return "a ticket or an error out of range";
	sandbox_finish_connect(monitor->config->sandbox, request->number, request->port);
	return NULL;
}

static const char *serve_progress(UNUSED struct monitor *monitor, struct flow *flow,
				  const struct request *request) {
	flow->sent = request->sent;
	flow->received = request->received;
	flow_note_change(flow, FLOW_MOVED);
	return NULL;
}

static void forget(struct monitor *monitor, struct flow *flow) {
	check_queue_forget(&monitor->checks, flow->id);
	flow_free(flow);
}

static const char *serve_close(struct monitor *monitor, struct flow *flow,
			       const struct request *request) {
	flow->sent = request->sent;
	flow->received = request->received;
	if (request->flag != 0)
		forget(monitor, flow);
	else
		flow_close_server(flow);
	return NULL;
}

static const char *serve_fault(struct monitor *monitor, struct flow *flow,
			       const struct request *request) {
	if (request->number >= FAULTS)
		return "an unknown fault";
	traffic_fault(monitor->config->traffic, &flow->to, request->number, request->text);
	return NULL;
}

static const char *serve_overload(struct monitor *monitor, UNUSED struct flow *flow,
				  const struct request *request) {
	traffic_overload(monitor->config->traffic, request->flag != 0);
	return NULL;
}

static const char *serve_path(struct monitor *monitor, UNUSED struct flow *flow,
			      const struct request *request) {
	return check_queue_add_path(&monitor->checks, request->text);
}

static const char *serve_check(struct monitor *monitor, struct flow *flow,
			       const struct request *request) {
	return check_queue_add(&monitor->checks, flow, request);
}

static const char *serve_status(struct monitor *monitor, struct flow *flow,
				const struct request *request) {
	return check_queue_finish(&monitor->checks, flow->id, request->number, request->port);
}

/* It gains nothing by this: each grant and each request is still decided by itself. */
static const char *serve_share(struct monitor *monitor, struct flow *flow,
			       const struct request *request) {
	struct flow *other = flows_find(&monitor->flows, request->sent, false);

	if (other == NULL || request->number >= SHARES || flow->open ||
	    (request->number != SHARE_DESTINATION && !other->open))
		return "a request to share what there is not";
	flow->to = other->to;
	flow->route = other->route;
	flow->local = other->local;
	flow->allowed = other->allowed;
	flow->via_upstream = other->via_upstream;
	flow->named_allowed = false;
	flow->open = request->number != SHARE_DESTINATION;
	flow->borrows = request->number != SHARE_HAND_OVER || other->borrows;
	flow->number = other->number;
	other->borrows |= request->number == SHARE_HAND_OVER;
	return NULL;
}

enum {
	NEEDS_FLOW = 1 << 0,
	MAKES_FLOW = 1 << 1,
	NEEDS_IDLE = 1 << 2,   /* no earlier request of the flow's is still being served */
	NEEDS_SERVER = 1 << 3, /* it has one, which it asked for by name */
	ON_SERVER = NEEDS_FLOW | NEEDS_IDLE | NEEDS_SERVER,
};

/* All that the worker can ask for. */
static const struct {
	unsigned needs;
	const char *(*serve)(struct monitor *monitor, struct flow *flow,
			     const struct request *request);
} services[REQUEST_KINDS] = {
	[REQUEST_CONNECT] = {NEEDS_FLOW | MAKES_FLOW | NEEDS_IDLE, serve_connect},
	[REQUEST_CONFIRM] = {ON_SERVER, serve_confirm},
	[REQUEST_SERVER_NAME] = {ON_SERVER, serve_server_name},
	[REQUEST_LOOKUP] = {0, serve_lookup},
	[REQUEST_CERTIFICATE] = {NEEDS_FLOW, serve_certificate},
	[REQUEST_SECRETS] = {NEEDS_FLOW, serve_secrets},
	[REQUEST_SIGNATURE] = {NEEDS_FLOW, serve_signature},
	[REQUEST_SPOOL] = {NEEDS_FLOW, serve_spool},
	[REQUEST_RESUME] = {0, serve_resume},
	[REQUEST_PROGRESS] = {NEEDS_FLOW, serve_progress},
	[REQUEST_CLOSE] = {NEEDS_FLOW, serve_close},
	[REQUEST_FAULT] = {NEEDS_FLOW, serve_fault},
	[REQUEST_OVERLOAD] = {0, serve_overload},
	[REQUEST_ROOTS] = {0, serve_roots},
	[REQUEST_PATH] = {0, serve_path},
	[REQUEST_CHECK] = {NEEDS_FLOW, serve_check},
	[REQUEST_STATUS] = {NEEDS_FLOW, serve_status},
	[REQUEST_SHARE] = {NEEDS_FLOW | MAKES_FLOW | NEEDS_IDLE, serve_share},
};

#define is_terminated(text) (memchr(text, '\0', sizeof(text)) != NULL)

const char *monitor_take_request(struct monitor *monitor, const void *message, size_t size) {
	struct request request;

	if (size != sizeof(request))
		return "a request of the wrong size";
	memcpy(&request, message, size);
	if (request.kind >= REQUEST_KINDS)
		return "an unknown request";
	if (!is_terminated(request.process) || !is_terminated(request.text) ||
	    !is_terminated(request.method) || !is_terminated(request.date) ||
	    !is_terminated(request.hash))
		return "text without an end";

	unsigned needs = services[request.kind].needs;
	if (!(needs & NEEDS_FLOW))
		return services[request.kind].serve(monitor, NULL, &request);

	struct flow *flow = flows_find(&monitor->flows, request.id, needs & MAKES_FLOW);
	if (flow == NULL)
		return "a request about an unknown client, or one too many";
	if ((needs & NEEDS_IDLE) && (flow->waiting != WAITING_FOR_NOTHING || flow->dial != NULL))
		return "a request before the last one's verdict";
	if ((needs & NEEDS_SERVER) && !(flow->open && route_is_judged(flow->route)))
		return "a request about a server that there is not";
	return services[request.kind].serve(monitor, flow, &request);
}

struct monitor *monitor_create(uv_loop_t *loop, const struct monitor_config *config) {
	struct monitor *monitor = xcalloc(1, sizeof(*monitor));

	monitor->config = config;
	flows_init(&monitor->flows, loop, config);
	check_queue_init(&monitor->checks, config);
	return monitor;
}

void monitor_reconsider(struct monitor *monitor) {
	flows_reconsider(&monitor->flows);
	check_queue_reconsider(&monitor->checks);
}

static void reset(const struct monitor *monitor, const struct flow *flow) {
	const struct monitor_hooks *hooks = &monitor->config->hooks;

	hooks->send(hooks->context, &(struct reply){ORDER_RESET, .id = flow->id}, -1);
}

void monitor_reset(struct monitor *monitor,
		   bool (*is_chosen)(const void *context, const struct destination *to),
		   const void *context) {
	flows_each (flow, &monitor->flows)
		if (flow->allowed && is_chosen(context, &flow->to))
			reset(monitor, flow);
}

void monitor_reset_unread(struct monitor *monitor,
			  bool (*has_rules)(void *context, const struct destination *to),
			  void *context) {
	flows_each (flow, &monitor->flows) {
		if (!flow->allowed || flow->route != ROUTE_TUNNEL || flow->handling.has_rules ||
		    !has_rules(context, &flow->to))
			continue;
		traffic_fault(
			monitor->config->traffic, &flow->to, FAULT_REQUEST,
			"the connection is older than the host's request rules; connect again");
		reset(monitor, flow);
	}
}

bool monitor_supply_sockets(struct monitor *monitor, const int sockets[2]) {
	return flows_supply_sockets(&monitor->flows, sockets);
}

void monitor_destroy(struct monitor *monitor) {
	for (size_t i = 0; monitor != NULL && i < FLOW_BUCKETS; i++)
		for (struct flow *flow = LIST_FIRST(&monitor->flows.by_id[i]), *next; flow != NULL;
		     flow = next) {
			next = LIST_NEXT(flow, link);
			forget(monitor, flow);
		}
	free(monitor);
}
