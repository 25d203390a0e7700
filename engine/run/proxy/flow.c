/* flow.c: getting each of the worker's clients its verdict and its server. */
#include "engine/run/proxy/flow.h"

#include <limits.h>

#include "engine/run/proxy/monitor.h"
#include "engine/run/proxy/traffic.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

enum { FTP_PORT = 21 };

static bool is_judged(const struct flow *flow) {
	return route_is_judged(flow->route) && !flow->local;
}

static void set_waiting(struct flow *flow, enum flow_wait waiting) {
	if (flow->waiting == WAITING_FOR_NOTHING && waiting != WAITING_FOR_NOTHING)
		TAILQ_INSERT_TAIL(&flow->all->waiting, flow, waiting_link);
	else if (flow->waiting != WAITING_FOR_NOTHING && waiting == WAITING_FOR_NOTHING)
		TAILQ_REMOVE(&flow->all->waiting, flow, waiting_link);
	flow->waiting = waiting;
}

static void send_verdict(const struct flow *flow, enum outcome outcome, const char *reason,
			 int code, int fd) {
	const struct monitor_hooks *hooks = &flow->all->config->hooks;
	struct reply reply = {REPLY_VERDICT,
			      outcome,
			      flow->id,
			      code,
			      flow->epoch,
			      .handling = flow->handling,
			      .via_upstream = flow->via_upstream,
			      .via_socket = flow->via_socket};

	text_copy(reply.text, sizeof(reply.text), reason);
	hooks->send(hooks->context, &reply, fd);
}

/* The user chose where an upstream proxy and the other routes lead. */
static const char *forbid_address(void *owner, const struct in6_addr *address) {
	const struct flow *flow = owner;
	const struct monitor_hooks *hooks = &flow->all->config->hooks;

	return is_judged(flow) && !flow->via_upstream
		       ? hooks->forbid_address(hooks->context, &flow->to, address)
		       : NULL;
}

static void set_ftp_address(struct flow *flow, const struct in6_addr *address) {
	flow->ftp_address = *address;
	flow->is_ftp = flow->all->has_seen_ftp = true;
}

/* An FTP server names the place of its data by address. That stands for the name that led to it. */
static void follow_ftp(struct flow *flow) {
	const struct monitor_hooks *hooks = &flow->all->config->hooks;

	if (!flow->all->has_seen_ftp || !flow->to.host.is_address)
		return;
	flows_each (control, flow->all) {
		if (!control->open || control->to.port != FTP_PORT || !control->is_ftp ||
		    !IN6_ARE_ADDR_EQUAL(&control->ftp_address, &flow->to.host.address))
			continue;

		struct destination named = {control->to.host, flow->to.port};
		if (hooks->forbid_address(hooks->context, &named, &control->ftp_address) == NULL) {
			set_ftp_address(flow, &control->ftp_address);
			flow->to.host = named.host;
			return;
		}
	}
}

static void on_dialled(void *owner, const struct dial_result *result) {
	auto_arena struct arena arena = {0};
	struct flow *flow = owner;
	struct traffic *traffic = flow->all->config->traffic;
	const char *reason = result->reason;

	if (result->code == EMFILE)
		traffic_overload(traffic, true);
	if (result->fd >= 0) {
		if (flow->to.port == FTP_PORT && is_judged(flow) && !flow->via_upstream)
			set_ftp_address(flow, &result->address);
		flow->open = true;
		flow->borrows = false;
		flow->number = ++flow->all->last_number;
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
	struct flows *flows = flow->all;
	const struct upstream_proxy *upstream =
		upstream_choose(&flows->config->upstream, &flow->to.host, flow->to.port,
				flow->route == ROUTE_PLAIN_HTTP);
	struct host host = flow->to.host;

	if (flow->is_ftp)
		host_from_address(&host, &flow->ftp_address);
	flow->via_upstream = upstream != NULL;
	dial_host(&flow->dial, &flows->dialler, flow, upstream != NULL ? &upstream->host : &host,
		  upstream != NULL ? upstream->port : flow->to.port);
}

/* Gives the verdict that the flow waits for, if there is one yet. */
static void consider(struct flow *flow) {
	auto_arena struct arena arena = {0};
	const struct monitor_config *config = flow->all->config;
	enum flow_wait waiting = flow->waiting;
	struct destination *to = waiting == WAITING_FOR_NAME ? flow->named : &flow->to;
	struct host_decision decision =
		config->hooks.decide(config->hooks.context, &arena, to, flow->route);
	bool allowed = decision.outcome == HOST_ALLOWED;

	if (decision.outcome == HOST_WAITS)
		return;
	to->allowed_once |= decision.once;
	set_waiting(flow, WAITING_FOR_NOTHING);
	if (waiting == WAITING_FOR_NAME) {
		flow->named_allowed = allowed && !decision.handling.has_rules;
		if (allowed && decision.handling.has_rules) {
			/* Its requests would be judged as the other host's, or not at all. */
			traffic_fault(config->traffic, to, FAULT_REQUEST,
				      "it has request rules, so connect to it by its own name");
			send_verdict(flow, OUTCOME_REFUSED, "", ECONNREFUSED, -1);
			return;
		}
	} else {
		flow->allowed = allowed;
		flow->epoch = decision.epoch;
		flow->handling = decision.handling;
	}
	if (!allowed) {
		traffic_refused(config->traffic, to, decision.reason);
		send_verdict(flow, OUTCOME_REFUSED, decision.reason, ECONNREFUSED, -1);
	} else if (waiting == WAITING_TO_CONNECT && decision.proxy_socket != NULL) {
		flow->via_upstream = flow->via_socket = true;
		dial_unix(&flow->dial, &flow->all->dialler, flow, decision.proxy_socket);
	} else if (waiting == WAITING_TO_CONNECT) {
		dial_destination(flow);
	} else {
		send_verdict(flow, OUTCOME_ALLOWED, "", 0, -1);
	}
}

const char *flow_await(struct flow *flow, enum flow_wait verdict) {
	if (flow->local) {
		send_verdict(flow, OUTCOME_ALLOWED, "", 0, -1);
		return NULL;
	}
	set_waiting(flow, verdict);
	consider(flow);
	return NULL;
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
	sandbox_request_sockets(flow->all->config->sandbox);
	return NULL;
}

static const char *connect_published(struct flow *flow) {
	const struct monitor_hooks *hooks = &flow->all->config->hooks;

	if (!hooks->is_published(hooks->context, flow->to.port))
		return "a connection to a port that is not published";
	return connect_inside(flow, in6addr_loopback);
}

static const char *connect_named(struct flow *flow) {
	const struct monitor_hooks *hooks = &flow->all->config->hooks;
	struct local_server server = hooks->find_local(hooks->context, &flow->to);

	flow->local = server.kind != SERVER_NOT_LOCAL;
	if (!flow->local) {
		follow_ftp(flow);
		return flow_await(flow, WAITING_TO_CONNECT);
	}
	flow->epoch = UINT_MAX; /* the worker must not take its verdicts for news of the policy */
	if (server.kind == SERVER_OWN)
		return connect_inside(flow, server.address);
	dial_sibling(&flow->dial, &flow->all->dialler, flow, server.channel);
	return NULL;
}

const char *flow_connect(struct flow *flow) {
	const struct monitor_config *config = flow->all->config;

	flow->allowed = flow->named_allowed = flow->local = flow->is_ftp = false;
	flow->via_upstream = flow->via_socket = false;
	flow->handling = (struct handling){0};
	switch (flow->route) {
	case ROUTE_CUSTOM_HTTP:
		return connect_custom(flow, config->custom_http_port);
	case ROUTE_CUSTOM_SOCKS:
		return connect_custom(flow, config->custom_socks_port);
	case ROUTE_PUBLISHED:
		return connect_published(flow);
	default:
		return connect_named(flow);
	}
}

void flow_note_change(struct flow *flow, enum flow_change change) {
	if (flow->open && !flow->borrows && is_judged(flow))
		traffic_change(flow->all->config->traffic, flow, change);
}

void flow_close_server(struct flow *flow) {
	flow_note_change(flow, FLOW_CLOSED);
	flow->open = false;
	set_waiting(flow, WAITING_FOR_NOTHING);
	dial_cancel(&flow->dial);
}

void flows_init(struct flows *flows, uv_loop_t *loop, const struct monitor_config *config) {
	*flows = (struct flows){config, {loop, forbid_address, on_dialled}};
	TAILQ_INIT(&flows->waiting);
}

struct flow *flows_find(struct flows *flows, uint64_t id, bool make) {
	struct flow *flow;

	LIST_FOREACH (flow, &flows->by_id[id % FLOW_BUCKETS], link)
		if (flow->id == id)
			return flow;
	if (!make || flows->count == MAX_CONNECTIONS + MAX_HELD_CLOSES)
		return NULL;
	flow = xcalloc(1, sizeof(*flow));
	*flow = (struct flow){.all = flows, .id = id};
	LIST_INSERT_HEAD(&flows->by_id[id % FLOW_BUCKETS], flow, link);
	flows->count++;
	return flow;
}

void flow_free(struct flow *flow) {
	flow_close_server(flow);
	LIST_REMOVE(flow, link);
	flow->all->count--;
	free(flow->named);
	free(flow);
}

void flows_reconsider(struct flows *flows) {
	for (struct flow *flow = TAILQ_FIRST(&flows->waiting), *next; flow != NULL; flow = next) {
		next = TAILQ_NEXT(flow, waiting_link);
		if (flow->waiting != WAITING_FOR_SOCKETS)
			consider(flow);
	}
}

bool flows_supply_sockets(struct flows *flows, const int sockets[2]) {
	struct flow *flow;

	TAILQ_FOREACH (flow, &flows->waiting, waiting_link) {
		if (flow->waiting == WAITING_FOR_SOCKETS) {
			set_waiting(flow, WAITING_FOR_NOTHING);
			dial_inside(&flow->dial, &flows->dialler, flow, sockets,
				    &flow->inner_address, flow->to.port);
			return true;
		}
	}
	return false;
}
