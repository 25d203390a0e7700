/* monitor.c: the parent's side of the worker's protocol. */
#include "engine/run/proxy/monitor.h"

#include <limits.h>
#include <string.h>

#include "engine/run/proxy/check_queue.h"
#include "engine/run/proxy/dial.h"
#include "engine/run/proxy/grants.h"
#include "engine/run/proxy/traffic.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

enum { BUCKETS = 256, FTP_PORT = 21 };

struct monitor {
	const struct monitor_config *config;
	struct dialler dialler;
	LIST_HEAD(, flow) flows[BUCKETS]; /* by id */
	TAILQ_HEAD(, flow) waiting;
	struct check_queue checks;
	size_t flow_count;
	uint64_t last_number;
	bool has_seen_ftp;
};

static bool is_judged(const struct flow *flow) {
	return flow->route <= ROUTE_PLAIN_HTTP && !flow->local;
}

static void set_waiting(struct flow *flow, int waiting) {
	if (flow->waiting == WAITING_FOR_NOTHING && waiting != WAITING_FOR_NOTHING)
		TAILQ_INSERT_TAIL(&flow->monitor->waiting, flow, waiting_link);
	else if (flow->waiting != WAITING_FOR_NOTHING && waiting == WAITING_FOR_NOTHING)
		TAILQ_REMOVE(&flow->monitor->waiting, flow, waiting_link);
	flow->waiting = waiting;
}

static void send_verdict(const struct flow *flow, enum outcome outcome, const char *reason,
			 int code, int fd) {
	const struct monitor_hooks *hooks = &flow->monitor->config->hooks;
	struct reply reply = {REPLY_VERDICT,
			      outcome,
			      flow->id,
			      code,
			      flow->epoch,
			      .terminate = flow->terminate,
			      .has_secrets = flow->has_secrets,
			      .via_upstream = flow->via_upstream,
			      .via_socket = flow->via_socket,
			      .check_each = flow->check_each,
			      .has_rules = flow->has_rules,
			      .tls_only = flow->tls_only};

	text_copy(reply.text, sizeof(reply.text), reason);
	hooks->send(hooks->context, &reply, fd);
}

/* The user chose where an upstream proxy and the other routes lead. */
static const char *forbid_address(void *owner, const struct in6_addr *address) {
	const struct flow *flow = owner;
	const struct monitor_hooks *hooks = &flow->monitor->config->hooks;

	return is_judged(flow) && !flow->via_upstream
		       ? hooks->forbid_address(hooks->context, &flow->to, address)
		       : NULL;
}

static void set_ftp_address(struct flow *flow, const struct in6_addr *address) {
	flow->ftp_address = *address;
	flow->is_ftp = flow->monitor->has_seen_ftp = true;
}

/* An FTP server names the place of its data by address. That stands for the name that led to it. */
static void follow_ftp(struct flow *flow) {
	const struct monitor_hooks *hooks = &flow->monitor->config->hooks;
	const struct flow *control;

	for (size_t i = 0; flow->monitor->has_seen_ftp && flow->to.host.is_address && i < BUCKETS;
	     i++) {
		LIST_FOREACH (control, &flow->monitor->flows[i], link) {
			if (control->open && control->to.port == FTP_PORT && control->is_ftp &&
			    IN6_ARE_ADDR_EQUAL(&control->ftp_address, &flow->to.host.address) &&
			    hooks->forbid_address(
				    hooks->context,
				    &(struct destination){control->to.host, flow->to.port},
				    &control->ftp_address) == NULL) {
				set_ftp_address(flow, &control->ftp_address);
				flow->to.host = control->to.host;
				return;
			}
		}
	}
}

static void on_dialled(void *owner, const struct dial_result *result) {
	auto_arena struct arena arena = {0};
	struct flow *flow = owner;
	struct traffic *traffic = flow->monitor->config->traffic;
	const char *reason = result->reason;

	if (result->code == EMFILE)
		traffic_overload(traffic, true);
	if (result->fd >= 0) {
		if (flow->to.port == FTP_PORT && is_judged(flow) && !flow->via_upstream)
			set_ftp_address(flow, &result->address);
		flow->open = true;
		flow->borrows = false;
		flow->number = ++flow->monitor->last_number;
		flow->sent = flow->received = 0;
		send_verdict(flow, OUTCOME_ALLOWED, "", 0, result->fd);
		if (is_judged(flow))
			traffic_change(traffic, flow, FLOW_OPENED);
	} else if (result->forbidden != NULL) {
		traffic_address_refused(traffic, &flow->to, reason, result->forbidden);
		send_verdict(flow, OUTCOME_ADDRESS_REFUSED, reason, result->code, -1);
	} else {
		if (flow->via_upstream)
			reason = arena_printf(&arena, "upstream proxy: %s", reason);
		if (is_judged(flow))
			traffic_fault(traffic, &flow->to,
				      flow->via_upstream ? FAULT_UPSTREAM : FAULT_OTHER, reason);
		send_verdict(flow, OUTCOME_FAILED, reason, result->code, -1);
	}
}

static void dial_destination(struct flow *flow) {
	struct monitor *monitor = flow->monitor;
	const struct upstream_proxy *upstream =
		upstream_choose(&monitor->config->upstream, &flow->to.host, flow->to.port,
				flow->route == ROUTE_PLAIN_HTTP);
	struct host host = flow->to.host;

	if (flow->is_ftp)
		host_from_address(&host, &flow->ftp_address);
	flow->via_upstream = upstream != NULL;
	dial_host(&flow->dial, &monitor->dialler, flow, upstream != NULL ? &upstream->host : &host,
		  upstream != NULL ? upstream->port : flow->to.port);
}

/* Gives the verdict that the flow waits for, if there is one yet. */
static void consider(struct flow *flow) {
	auto_arena struct arena arena = {0};
	const struct monitor_config *config = flow->monitor->config;
	int waiting = flow->waiting;
	struct destination *to = waiting == WAITING_FOR_NAME ? flow->named : &flow->to;
	struct host_decision decision =
		config->hooks.decide(config->hooks.context, &arena, to, flow->route);
	bool allowed = decision.verdict == HOST_ALLOWED;

	if (decision.verdict == HOST_WAITS)
		return;
	to->allowed_once |= decision.once;
	set_waiting(flow, WAITING_FOR_NOTHING);
	if (waiting == WAITING_FOR_NAME) {
		flow->named_allowed = allowed && !decision.has_rules;
		if (allowed && decision.has_rules) {
			/* Its requests would be judged as those of the host that was connected to,
			 * or not at all. */
			traffic_fault(config->traffic, to, FAULT_REQUEST,
				      "it has request rules, so connect to it by its own name");
			send_verdict(flow, OUTCOME_REFUSED, "", ECONNREFUSED, -1);
			return;
		}
	} else {
		flow->allowed = allowed;
		flow->epoch = decision.epoch;
		flow->terminate = decision.terminate;
		flow->has_secrets = decision.secrets.swaps.count > 0;
		flow->check_each = decision.check_each;
		flow->has_rules = decision.has_rules;
		flow->tls_only = decision.tls_only;
	}
	if (!allowed) {
		traffic_refused(config->traffic, to, decision.reason);
		send_verdict(flow, OUTCOME_REFUSED, decision.reason, ECONNREFUSED, -1);
	} else if (waiting == WAITING_TO_CONNECT && decision.proxy_socket != NULL) {
		flow->via_upstream = flow->via_socket = true;
		dial_unix(&flow->dial, &flow->monitor->dialler, flow, decision.proxy_socket);
	} else if (waiting == WAITING_TO_CONNECT) {
		dial_destination(flow);
	} else {
		send_verdict(flow, OUTCOME_ALLOWED, "", 0, -1);
	}
}

static const char *wait_for(struct flow *flow, int verdict) {
	if (flow->local) {
		send_verdict(flow, OUTCOME_ALLOWED, "", 0, -1);
		return NULL;
	}
	set_waiting(flow, verdict);
	consider(flow);
	return NULL;
}

/* The worker's parsing is not relied on: the name is brought to its normal form here. */
static struct destination destination_in(const struct request *request, uint16_t port,
					 const char *process) {
	struct destination to = {.port = port};

	to.malformed = !host_parse(&to.host, request->text, strlen(request->text));
	text_copy(to.process, sizeof(to.process), process);
	return to;
}

static const char *connect_custom(struct flow *flow, uint16_t port) {
	if (port == 0)
		return "a connection to a proxy that is not set";
	flow->to = (struct destination){{"localhost"}, port};
	dial_destination(flow);
	return NULL;
}

static const char *connect_inside(struct flow *flow, struct in6_addr address) {
	flow->inner_address = address;
	set_waiting(flow, WAITING_FOR_SOCKETS);
	sandbox_request_sockets(flow->monitor->config->sandbox);
	return NULL;
}

static const char *connect_published(struct flow *flow) {
	const struct monitor_hooks *hooks = &flow->monitor->config->hooks;

	if (!hooks->is_published(hooks->context, flow->to.port))
		return "a connection to a port that is not published";
	return connect_inside(flow, in6addr_loopback);
}

static const char *connect_named(struct flow *flow) {
	const struct monitor_hooks *hooks = &flow->monitor->config->hooks;
	struct local_server server = hooks->find_local(hooks->context, &flow->to);

	flow->local = server.kind != SERVER_NOT_LOCAL;
	if (!flow->local) {
		follow_ftp(flow);
		return wait_for(flow, WAITING_TO_CONNECT);
	}
	flow->epoch = UINT_MAX; /* the worker must not take its verdicts for news of the policy */
	if (server.kind == SERVER_OWN)
		return connect_inside(flow, server.address);
	dial_sibling(&flow->dial, &flow->monitor->dialler, flow, server.channel);
	return NULL;
}

static const char *serve_connect(struct monitor *monitor, struct flow *flow,
				 const struct request *request) {
	if (request->number >= ROUTES)
		return "an unknown route";
	if (flow->open)
		return "a second server for one client";
	flow->route = request->number;
	flow->to = destination_in(request, request->port, request->process);
	flow->to.malformed |= request->flag != 0 || request->port == 0;
	flow->is_ftp = flow->via_socket = false;
	flow->allowed = flow->named_allowed = flow->via_upstream = flow->terminate =
		flow->has_secrets = flow->local = flow->check_each = flow->has_rules =
			flow->tls_only = false;
	switch (flow->route) {
	case ROUTE_CUSTOM_HTTP:
		return connect_custom(flow, monitor->config->custom_http_port);
	case ROUTE_CUSTOM_SOCKS:
		return connect_custom(flow, monitor->config->custom_socks_port);
	case ROUTE_PUBLISHED:
		return connect_published(flow);
	default:
		return connect_named(flow);
	}
}

static const char *serve_confirm(UNUSED struct monitor *monitor, struct flow *flow,
				 UNUSED const struct request *request) {
	return wait_for(flow, WAITING_TO_CONFIRM);
}

static const char *serve_server_name(UNUSED struct monitor *monitor, struct flow *flow,
				     const struct request *request) {
	flow->named = flow->named ?: xcalloc(1, sizeof(*flow->named));
	*flow->named = destination_in(request, flow->to.port, flow->to.process);
	flow->named->malformed |= request->flag != 0;
	flow->named_allowed = false;
	return wait_for(flow, WAITING_FOR_NAME);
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

	if (decision.verdict == HOST_REFUSED && request->flag != 0)
		traffic_refused(config->traffic, &to, decision.reason);
	return answer(monitor, decision.verdict != HOST_REFUSED ? "" : NULL, -1);
}

static const char *serve_certificate(struct monitor *monitor, struct flow *flow,
				     UNUSED const struct request *request) {
	return answer_with_file(monitor, grant_certificate(monitor->config, flow));
}

static const char *serve_secrets(struct monitor *monitor, struct flow *flow,
				 UNUSED const struct request *request) {
	return answer_with_file(monitor, grant_secrets(monitor->config, flow));
}

static const char *serve_spool(struct monitor *monitor, struct flow *flow,
			       UNUSED const struct request *request) {
	return answer_with_file(monitor, grant_spool(monitor->config, flow));
}

static const char *serve_roots(struct monitor *monitor, UNUSED struct flow *flow,
			       UNUSED const struct request *request) {
	return answer_with_file(monitor, grant_roots());
}

static const char *serve_signature(struct monitor *monitor, struct flow *flow,
				   const struct request *request) {
	auto_arena struct arena arena = {0};

	return answer(monitor, grant_signature(&arena, monitor->config, flow, request), -1);
}

static const char *serve_resume(struct monitor *monitor, UNUSED struct flow *flow,
				const struct request *request) {
	enum { MAX_ERRNO = 4095 };

	if (request->number == EVERY_TICKET || request->port > MAX_ERRNO)
		return "a ticket or an error out of range";
	sandbox_finish_connect(monitor->config->sandbox, request->number, request->port);
	return NULL;
}

static void note_change(struct flow *flow, enum flow_change change) {
	if (flow->open && !flow->borrows && is_judged(flow))
		traffic_change(flow->monitor->config->traffic, flow, change);
}

static const char *serve_progress(UNUSED struct monitor *monitor, struct flow *flow,
				  const struct request *request) {
	flow->sent = request->sent;
	flow->received = request->received;
	note_change(flow, FLOW_MOVED);
	return NULL;
}

static void close_server(struct flow *flow) {
	note_change(flow, FLOW_CLOSED);
	flow->open = false;
	set_waiting(flow, WAITING_FOR_NOTHING);
	dial_cancel(&flow->dial);
}

static void forget(struct flow *flow) {
	check_queue_forget(&flow->monitor->checks, flow->id);
	close_server(flow);
	LIST_REMOVE(flow, link);
	flow->monitor->flow_count--;
	free(flow->named);
	free(flow);
}

static const char *serve_close(UNUSED struct monitor *monitor, struct flow *flow,
			       const struct request *request) {
	flow->sent = request->sent;
	flow->received = request->received;
	(request->flag != 0 ? forget : close_server)(flow);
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

static struct flow *find_flow(struct monitor *monitor, uint64_t id, bool make) {
	struct flow *flow;

	LIST_FOREACH (flow, &monitor->flows[id % BUCKETS], link)
		if (flow->id == id)
			return flow;
	if (!make || monitor->flow_count == MAX_CONNECTIONS)
		return NULL;
	flow = xcalloc(1, sizeof(*flow));
	*flow = (struct flow){.monitor = monitor, .id = id};
	LIST_INSERT_HEAD(&monitor->flows[id % BUCKETS], flow, link);
	monitor->flow_count++;
	return flow;
}

/* It gains nothing by this: each grant and each request is still decided by itself. */
static const char *serve_share(struct monitor *monitor, struct flow *flow,
			       const struct request *request) {
	struct flow *other = find_flow(monitor, request->sent, false);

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

	struct flow *flow = find_flow(monitor, request.id, needs & MAKES_FLOW);
	if (flow == NULL)
		return "a request about an unknown client, or one too many";
	if ((needs & NEEDS_IDLE) && (flow->waiting != WAITING_FOR_NOTHING || flow->dial != NULL))
		return "a request before the last one's verdict";
	if ((needs & NEEDS_SERVER) && !(flow->open && flow->route <= ROUTE_PLAIN_HTTP))
		return "a request about a server that there is not";
	return services[request.kind].serve(monitor, flow, &request);
}

struct monitor *monitor_create(uv_loop_t *loop, const struct monitor_config *config) {
	struct monitor *monitor = xcalloc(1, sizeof(*monitor));

	monitor->config = config;
	monitor->dialler = (struct dialler){loop, forbid_address, on_dialled};
	TAILQ_INIT(&monitor->waiting);
	check_queue_init(&monitor->checks, config);
	return monitor;
}

void monitor_reconsider(struct monitor *monitor) {
	for (struct flow *flow = TAILQ_FIRST(&monitor->waiting), *next; flow != NULL; flow = next) {
		next = TAILQ_NEXT(flow, waiting_link);
		if (flow->waiting != WAITING_FOR_SOCKETS)
			consider(flow);
	}
	check_queue_reconsider(&monitor->checks);
}

void monitor_reset(struct monitor *monitor,
		   bool (*is_chosen)(const void *context, const struct destination *to),
		   const void *context) {
	const struct monitor_hooks *hooks = &monitor->config->hooks;
	struct flow *flow;

	for (size_t i = 0; i < BUCKETS; i++)
		LIST_FOREACH (flow, &monitor->flows[i], link)
			if (flow->allowed && is_chosen(context, &flow->to))
				hooks->send(hooks->context,
					    &(struct reply){ORDER_RESET, .id = flow->id}, -1);
}

bool monitor_supply_sockets(struct monitor *monitor, const int sockets[2]) {
	struct flow *flow;

	TAILQ_FOREACH (flow, &monitor->waiting, waiting_link) {
		if (flow->waiting == WAITING_FOR_SOCKETS) {
			set_waiting(flow, WAITING_FOR_NOTHING);
			dial_inside(&flow->dial, &monitor->dialler, flow, sockets,
				    &flow->inner_address, flow->to.port);
			return true;
		}
	}
	return false;
}

void monitor_destroy(struct monitor *monitor) {
	for (size_t i = 0; monitor != NULL && i < BUCKETS; i++)
		for (struct flow *flow = LIST_FIRST(&monitor->flows[i]), *next; flow != NULL;
		     flow = next) {
			next = LIST_NEXT(flow, link);
			forget(flow);
		}
	free(monitor);
}
