/* network.c: a command's proxy, and the policy that answers its questions. */
#include "engine/run/network.h"

#include <string.h>

#include "engine/explain/cure.h"
#include "engine/policy/upstream.h"
#include "engine/run/reload.h"
#include "engine/run/report.h"
#include "engine/secrets/secrets.h"
#include "engine/session/client.h"
#include "engine/session/refusals.h"
#include "engine/settings/interpret.h"
#include "platform/base/fd.h"
#include "platform/base/watch.h"
#include "platform/net/address.h"
#include "platform/socket.h"
#include "proxy/connection.h"

enum { DRAIN_PATIENCE_MS = 1000, DRAIN_STEP_MS = 2, MAX_LOGGED_HOSTS = 256 };

struct published {
	int fd;
	uint16_t inner;
};

/* All of a command's connections to one host and port make one line of the log. */
struct traffic {
	struct event event;
};

struct network {
	struct arena arena;
	struct network_owner owner;
	struct proxy_config config;
	struct proxy *proxy;
	VEC(struct published) published;
	host_patterns host_ports;
	strings approved; /* on our own terminal, where the command is its own session */
	struct refusals refused, unanswered;
	uint64_t checked_at;
	struct map traffic_by_target;
	VEC(struct traffic *) traffic;
};

static struct verdict judge(struct network *network, const struct proxy_request *request) {
	struct host_grants grants = {client_state(network->owner.client)->approved,
				     network->owner.carried_hosts,
				     client_in_session(network->owner.client)};

	if (request->malformed)
		return (struct verdict){DENY, REASON_MALFORMED};
	if (strings_contain(&network->approved, request->host.name))
		grants.approved = network->approved;
	return hosts_judge(network->owner.settings->current, &grants, &request->host,
			   request->port);
}

static bool ask(struct network *network, const struct proxy_request *request) {

	if (refusals_hold(&network->unanswered, request->host.name) ||
	    !client_can_ask(network->owner.client))
		return false;
	/* A lookup alone is not worth a question: the connection that follows it will ask. */
	if (request->port == 0 || client_is_asking_about(network->owner.client, request->host.name))
		return true;

	struct question question = {.kind = QUESTION_HOST,
				    .can_remember =
					    hosts_can_remember(network->owner.settings->current),
				    .command = report_label(network->owner.report),
				    .host = request->host.name,
				    .process = request->process,
				    .port = request->port};
	return client_ask(network->owner.client, &question);
}

static bool is_terminated(const struct network *network, const struct proxy_request *request) {
	settings_each (entry, network->owner.settings->initial, KEY_TLS_EXCLUDE)
		if (host_pattern_matches(entry->host, &request->host, request->port))
			return false;
	return network->config.authority != NULL;
}

static struct proxy_decision decide(void *context, const struct proxy_request *request) {
	struct network *network = context;

	if (network->checked_at != uv_now(network->owner.loop)) { /* at most once a millisecond */
		network->checked_at = uv_now(network->owner.loop);
		live_settings_refresh(network->owner.settings, false);
		injection_configure(&network->config.injection, network->owner.settings->current);
	}

	struct verdict verdict = judge(network, request);
	if (verdict.decision == ALLOW)
		return (struct proxy_decision){
			PROXY_ACCEPT, .listed = verdict.entry != NULL,
			.in_domains = network->config.injection.swaps.count > 0 &&
				      hosts_in_domains(network->owner.settings->current,
						       &request->host, request->port),
			.terminate = is_terminated(network, request)};
	if (verdict.decision == ASK && refusals_hold(&network->refused, request->host.name))
		return (struct proxy_decision){PROXY_REFUSE, REASON_USER_DENIED};
	return (struct proxy_decision){
		verdict.decision == ASK && ask(network, request) ? PROXY_WAIT : PROXY_REFUSE,
		verdict.reason};
}

void network_take_answer(struct network *network, const struct question *question,
			 enum answer answer) {
	const char *name = question->host;
	struct host host;
	struct error err;

	if (answer < ANSWER_YES)
		refusals_add(answer == ANSWER_NO ? &network->refused : &network->unanswered, name);
	else if (!client_in_session(network->owner.client))
		vec_push(&network->arena, &network->approved, arena_strdup(&network->arena, name));
	if (answer > ANSWER_YES && host_parse(&host, name, strlen(name)) &&
	    !hosts_remember(network->owner.settings->current, &host, &err))
		say_error(&err);
	proxy_reconsider(network->proxy);
}

static const char *forbid_address(void *context, const struct proxy_request *request,
				  const struct in6_addr *address) {
	const struct network *network = context;

	return hosts_forbid_address(network->owner.settings->current, &request->host, request->port,
				    address);
}

static struct event host_event(struct arena *arena, struct network *network,
			       const struct proxy_request *request, const char *target,
			       enum event_verdict outcome, const char *reason) {
	struct verdict verdict = judge(network, request);
	struct event event = {.kind = EVENT_HOST,
			      .verdict = outcome,
			      .target = target,
			      .process = request->process,
			      .reason = reason ?: verdict.reason,
			      .host = request->malformed ? NULL : request->host.name,
			      .port = request->port};

	return report_event(arena, network->owner.report, event,
			    reason == NULL || verdict.decision == DENY ? verdict.entry : NULL);
}

static void report_refusal(struct network *network, enum proxy_event kind,
			   const struct proxy_request *request, const char *reason,
			   const char *address) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = network->owner.settings->current;
	const char *target = host_format(&arena, &request->host, request->port);
	struct violation violation = {0};
	struct host wanted = request->host;

	violation.line = arena_printf(&arena, "deny network-outbound %s (%s)", target, reason);
	violation.what =
		request->process[0] != '\0'
			? arena_printf(&arena, "%s (%s): %s", target, request->process, reason)
			: arena_printf(&arena, "%s%s: %s", target,
				       request->port == 0 ? " (name lookup)" : "", reason);
	if (kind == PROXY_ADDRESS_REFUSED)
		host_parse(&wanted, address, strlen(address));
	if (kind != PROXY_REQUEST_REFUSED && !request->malformed)
		violation.cure = hosts_cure(&arena, settings, &wanted, request->port);

	bool special = wanted.is_address && !address_is_loopback(&wanted.address) &&
		       address_class(&wanted.address) != NULL;
	if (kind == PROXY_REFUSED && judge(network, request).unlisted && !special &&
	    hosts_saving_scope(settings) != SCOPE_COUNT) {
		violation.proposal.key = KEY_ALLOWED_DOMAINS;
		violation.proposal.value = hosts_entry_for(&arena, &wanted, request->port);
	}
	report_violation(network->owner.report, &violation,
			 host_event(&arena, network, request, target, VERDICT_DENY, reason));
}

static void count_traffic(struct network *network, const struct proxy_request *request,
			  const char *target) {
	struct arena *arena = &network->arena;
	struct traffic *traffic = map_get(&network->traffic_by_target, target);

	if (traffic == NULL) {
		if (network->traffic.count == MAX_LOGGED_HOSTS)
			return;
		traffic = arena_new(arena, struct traffic);
		struct event event =
			host_event(arena, network, request, target, VERDICT_ALLOW, NULL);
		traffic->event = event_copy(arena, &event);
		map_put(arena, &network->traffic_by_target, arena_strdup(arena, target), traffic);
		vec_push(arena, &network->traffic, traffic);
		report_log(network->owner.report, &traffic->event);
	}
	traffic->event.sent += request->sent;
	traffic->event.received += request->received;
}

static void report_traffic(struct network *network, enum proxy_event kind,
			   const struct proxy_request *request) {
	auto_arena struct arena arena = {0};
	const char *target = host_format(&arena, &request->host, request->port);

	if (kind != PROXY_PROGRESS)
		count_traffic(network, request, target);
	if (!client_in_session(network->owner.client))
		return;

	struct event event = host_event(&arena, network, request, target, VERDICT_ALLOW, NULL);
	event.connection = request->id;
	event.sent = request->sent;
	event.received = request->received;
	event.open = kind != PROXY_CLOSED;
	client_report(network->owner.client, &event);
}

static void report_failure(struct network *network, const struct proxy_request *request,
			   const char *reason) {
	auto_arena struct arena arena = {0};
	const char *target = host_format(&arena, &request->host, request->port);
	struct event event = host_event(&arena, network, request, target, VERDICT_FAILED, reason);

	if (report_first_time(network->owner.report,
			      arena_printf(&arena, "%s %s", target, reason))) {
		report_log(network->owner.report, &event);
		/* The client is told only "502". A refused connection it can explain by itself. */
		if (strstr(reason, "upstream") != NULL || strstr(reason, "certificate") != NULL)
			report_remark(network->owner.report, "could not reach %s: %s", target,
				      reason);
	}
	client_report(network->owner.client, &event);
}

static void report(void *context, enum proxy_event kind, const struct proxy_request *request,
		   const char *reason, const char *detail) {
	struct network *network = context;

	switch (kind) {
	case PROXY_OPENED:
	case PROXY_PROGRESS:
	case PROXY_CLOSED:
		report_traffic(network, kind, request);
		break;
	case PROXY_FAILED:
		report_failure(network, request, reason);
		break;
	case PROXY_OVERLOADED:
		if (report_first_time(network->owner.report, reason))
			report_remark(network->owner.report, "connections were turned away: %s",
				      reason);
		break;
	default:
		report_refusal(network, kind, request, reason, detail);
	}
}

static void finish_connect(void *context, uint32_t ticket, int code) {
	sandbox_finish_connect(((struct network *)context)->owner.sandbox, ticket, code);
}

static void want_sockets(void *context) {
	sandbox_request_sockets(((struct network *)context)->owner.sandbox);
}

static bool publish(struct network *network, const struct entry *entry, struct error *err) {
	uint16_t outer;
	uint16_t inner;
	auto_close int fd = socket_open_tcp(AF_INET);

	port_pair_parse(entry->text, &outer, &inner);
	struct sockaddr_in address = {AF_INET, htons(outer), {htonl(INADDR_LOOPBACK)}, {0}};
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
	    listen(fd, SOMAXCONN) == 0) {
		vec_push(&network->arena, &network->published,
			 (struct published){take_fd(&fd), inner});
		return true;
	}
	error_set(err, errno, "cannot publish port %u", outer);
	/* A port in the settings is for every command, and only one of them can have it. */
	if (!strings_contain(&network->owner.settings->options.published_ports, entry->text)) {
		say_unless(network->owner.report->quiet, "%s; this command runs without it",
			   err->text);
		return true;
	}
	return error_cure(err, "stop what listens there, or choose another: --publish OTHER:%u",
			  inner);
}

static bool configure(struct network *network, struct error *err) {
	const struct settings *settings = network->owner.settings->initial;
	const struct entry *certificate = settings_first(settings, KEY_TLS_CERTIFICATE);
	strings published = {0};

	network->config = (struct proxy_config){
		network,
		decide,
		forbid_address,
		report,
		finish_connect,
		.custom_http_port = (uint16_t)settings_number(settings, KEY_HTTP_PROXY_PORT),
		.custom_socks_port = (uint16_t)settings_number(settings, KEY_SOCKS_PROXY_PORT),
		.max_terminated = (unsigned)settings_number(settings, KEY_TLS_MAX_TUNNELS),
		.handshake_timeout_ms = (unsigned)settings_number(settings, KEY_TLS_HANDSHAKE_MS),
		.injection = network->owner.secrets->injection,
		.spool_directory = settings->places.state,
	};
	if (!upstream_find(&network->arena, settings, &network->config.upstream, err))
		return false;
	if (settings_first(settings, KEY_TLS) != NULL) {
		network->config.authority = tls_authority_create(
			certificate != NULL ? certificate->path : NULL,
			certificate != NULL ? settings_first(settings, KEY_TLS_KEY)->path : NULL,
			err);
		if (network->config.authority == NULL)
			return false;
	}
	settings_each (entry, settings, KEY_PUBLISH_PORTS) {
		if (!strings_contain(&published, entry->text) && !publish(network, entry, err))
			return false;
		vec_push(&network->arena, &published, entry->text);
	}
	return true;
}

/* The command must be able to listen on a published port, or connections would go in circles. */
static bool is_taken(const struct network *network, const struct plan_switches *switches,
		     uint16_t port) {
	vec_each (each, &network->published)
		if (each->inner == port)
			return true;
	for (size_t i = 0; i < switches->host_port_count; i++)
		if (switches->host_ports[i] == port)
			return true;
	return false;
}

static void plan_ports(struct network *network, struct plan_switches *switches) {
	settings_each (entry, network->owner.settings->initial, KEY_ALLOWED_DOMAINS) {
		if (!entry_is_host_port(entry) || is_taken(network, switches, entry->host->port))
			continue;
		if (switches->host_port_count == MAX_HOST_PORTS) {
			say_unless(
				network->owner.report->quiet,
				"only the first %d host ports lead outside; \"%s\" and later ones "
				"need the proxy",
				MAX_HOST_PORTS, entry->text);
			return;
		}
		switches->host_ports[switches->host_port_count++] = entry->host->port;
		vec_push(&network->arena, &network->host_ports, *entry->host);
	}
}

struct network *network_create(const struct network_owner *owner, struct plan_switches *switches,
			       struct error *err) {
	struct network *network = xcalloc(1, sizeof(*network));

	network->owner = *owner;
	if (configure(network, err)) {
		plan_ports(network, switches);
		return network;
	}
	network_destroy(network);
	return NULL;
}

const struct tls_authority *network_authority(const struct network *network) {
	return network->config.authority;
}

void network_start(struct network *network, const struct sandbox_handles *handles, bool direct) {
	struct proxy *proxy = network->proxy = proxy_create(network->owner.loop, &network->config);

	proxy_listen(proxy, PROXY_HTTP, handles->http, NULL, PORT_HTTP_PROXY);
	proxy_listen(proxy, PROXY_SOCKS, handles->socks, NULL, PORT_SOCKS_PROXY);
	proxy_listen(proxy, PROXY_BROKERED, handles->brokered, NULL, PORT_BROKERED);
	if (direct)
		proxy_listen(proxy, PROXY_DNS, handles->dns, NULL, 0);
	else if (handles->dns >= 0)
		close(handles->dns);
	for (size_t i = 0; i < network->host_ports.count; i++)
		proxy_listen(proxy, PROXY_HOST_PORT, handles->host_ports[i],
			     &network->host_ports.items[i].host, network->host_ports.items[i].port);
	vec_each (port, &network->published)
		proxy_publish(proxy, take_fd(&port->fd), port->inner, want_sockets);
}

void network_reconsider(struct network *network) {
	proxy_reconsider(network->proxy);
}

void network_close_host(struct network *network, const struct host_pattern *pattern) {
	proxy_close_host(network->proxy, pattern);
}

void network_supply_sockets(struct network *network, const int sockets[2]) {
	proxy_supply_sockets(network->proxy, sockets);
}

void network_report_progress(struct network *network) {
	proxy_report_progress(network->proxy);
}

static void wake(UNUSED void *context) {
}

void network_drain(struct network *network) {
	struct alarm *step = alarm_open(network->owner.loop, wake, NULL);
	uint64_t last_progress = now_ms();

	/* What waited for a person is refused now, and reported. */
	proxy_reconsider(network->proxy);
	for (uint64_t sent, before = 0; proxy_is_sending(network->proxy, &sent); before = sent) {
		if (sent != before)
			last_progress = now_ms();
		else if (now_ms() - last_progress > DRAIN_PATIENCE_MS)
			break;
		alarm_set(step, DRAIN_STEP_MS);
		loop_step(network->owner.loop);
	}
	alarm_close(&step);
}

void network_destroy(struct network *network) {
	if (network == NULL)
		return;
	proxy_destroy(network->proxy);
	vec_each (each, &network->traffic) {
		(*each)->event.verdict = VERDICT_CLOSED;
		report_log(network->owner.report, &(*each)->event);
	}
	vec_each (port, &network->published)
		fd_close(&port->fd);
	tls_authority_free(network->config.authority);
	arena_free(&network->arena);
	free(network);
}
