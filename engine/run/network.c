/* network.c: a command's proxy, and the policy that answers its questions. */
#include <string.h>

#include "engine/events/log.h"
#include "engine/run/parts.h"
#include "engine/session/refusals.h"
#include "engine/settings/values.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/net/address.h"
#include "platform/socket.h"

enum { DRAIN_PATIENCE_MS = 1000, DRAIN_STEP_MS = 2, MAX_LOGGED_HOSTS = 256 };

struct published {
	int fd;
	uint16_t inner;
};

/* All of a command's connections to one host and port make one line of the log. */
struct traffic {
	cJSON *event;
	uint64_t sent, received;
};

struct network {
	struct run *run;
	struct proxy_config config;
	struct proxy *proxy;
	VEC(struct published) published;
	VEC(struct host) host_ports;
	strings approved; /* on our own terminal, where the command is its own session */
	struct refusals refused, unanswered;
	uint64_t checked_at;
	struct map traffic_by_target;
	VEC(struct traffic *) traffic;
};

static struct verdict judge(struct network *network, const struct proxy_request *request) {
	struct run *run = network->run;
	struct host_grants grants = {client_state(run->client)->approved,
				     run->options->carried_hosts, client_in_session(run->client)};

	if (request->malformed)
		return (struct verdict){DENY, REASON_MALFORMED};
	if (strings_contain(&network->approved, request->host.name))
		grants.approved = network->approved;
	return hosts_judge(run->current, &grants, &request->host, request->port);
}

static bool ask(struct network *network, const struct proxy_request *request) {
	struct run *run = network->run;

	if (refusals_hold(&network->unanswered, request->host.name) || !client_can_ask(run->client))
		return false;
	/* A lookup alone is not worth a question: the connection that follows it will ask. */
	if (request->port == 0 || client_is_asking_about(run->client, request->host.name))
		return true;

	cJSON *question = must(cJSON_CreateObject());
	json_put_text(question, "kind", "host");
	json_put_text(question, "host", request->host.name);
	json_put_count(question, "port", request->port);
	json_put_text(question, "process", request->process);
	json_put_text(question, "command", run_label(run));
	cJSON_AddBoolToObject(question, "canRemember", hosts_can_remember(run->current));
	return client_ask(run->client, question);
}

static bool is_terminated(const struct network *network, const struct proxy_request *request) {
	settings_each (entry, network->run->settings, KEY_TLS_EXCLUDE)
		if (host_pattern_matches(entry->host, &request->host, request->port))
			return false;
	return network->config.authority != NULL;
}

static struct proxy_decision decide(void *context, const struct proxy_request *request) {
	struct network *network = context;
	struct run *run = network->run;

	if (network->checked_at != uv_now(run->loop)) { /* at most once a millisecond */
		network->checked_at = uv_now(run->loop);
		run_refresh_settings(run, false);
		injection_configure(&network->config.injection, run->current);
	}

	struct verdict verdict = judge(network, request);
	if (verdict.decision == ALLOW)
		return (struct proxy_decision){
			PROXY_ACCEPT, .listed = verdict.entry != NULL,
			.in_domains = network->config.injection.swaps.count > 0 &&
				      hosts_in_domains(run->current, &request->host, request->port),
			.terminate = is_terminated(network, request)};
	if (verdict.decision == ASK && refusals_hold(&network->refused, request->host.name))
		return (struct proxy_decision){PROXY_REFUSE, REASON_USER_DENIED};
	return (struct proxy_decision){
		verdict.decision == ASK && ask(network, request) ? PROXY_WAIT : PROXY_REFUSE,
		verdict.reason};
}

void network_take_answer(struct network *network, const cJSON *question, enum answer answer) {
	struct run *run = network->run;
	const char *name = json_text_or_empty(question, "host");
	struct host host;
	struct error err;

	if (answer < ANSWER_YES)
		refusals_add(answer == ANSWER_NO ? &network->refused : &network->unanswered, name);
	else if (!client_in_session(run->client))
		vec_push(&run->arena, &network->approved, arena_strdup(&run->arena, name));
	if (answer > ANSWER_YES && host_parse(&host, name, strlen(name)) &&
	    !hosts_remember(run->current, &host, &err))
		say_error(&err);
	proxy_reconsider(network->proxy);
}

static const char *forbid_address(void *context, const struct proxy_request *request,
				  const struct in6_addr *address) {
	const struct network *network = context;

	return hosts_forbid_address(network->run->current, &request->host, request->port, address);
}

static cJSON *host_event(struct network *network, const struct proxy_request *request,
			 const char *target, const char *outcome, const char *reason) {
	struct verdict verdict = judge(network, request);
	cJSON *event = event_create(
		network->run, "host", outcome, target, request->process, reason ?: verdict.reason,
		reason == NULL || verdict.decision == DENY ? verdict.entry : NULL);

	if (!request->malformed)
		json_put_text(event, "host", request->host.name);
	json_put_count(event, "port", request->port);
	return event;
}

static void report_refusal(struct network *network, enum proxy_event kind,
			   const struct proxy_request *request, const char *reason,
			   const char *address) {
	auto_arena struct arena arena = {0};
	const struct settings *settings = network->run->current;
	const char *target = host_format(&arena, &request->host, request->port);
	struct violation violation = {.key = KEY_COUNT};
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
	if (kind == PROXY_REFUSED && text_equal(reason, REASON_UNLISTED) && !special &&
	    hosts_saving_scope(settings) != SCOPE_COUNT) {
		violation.key = KEY_ALLOWED_DOMAINS;
		violation.value = hosts_entry_for(&arena, &wanted, request->port);
	}
	run_add_violation(network->run, violation,
			  host_event(network, request, target, "deny", reason));
}

static void count_traffic(struct network *network, const struct proxy_request *request,
			  const char *target) {
	struct arena *arena = &network->run->arena;
	struct traffic *traffic = map_get(&network->traffic_by_target, target);

	if (traffic == NULL) {
		if (network->traffic.count == MAX_LOGGED_HOSTS)
			return;
		traffic = arena_new(arena, struct traffic);
		traffic->event = host_event(network, request, target, "allow", NULL);
		map_put(arena, &network->traffic_by_target, arena_strdup(arena, target), traffic);
		vec_push(arena, &network->traffic, traffic);
		log_append(&network->run->settings->places, traffic->event);
	}
	traffic->sent += request->sent;
	traffic->received += request->received;
}

static void report_traffic(struct network *network, enum proxy_event kind,
			   const struct proxy_request *request) {
	auto_arena struct arena arena = {0};
	const char *target = host_format(&arena, &request->host, request->port);

	if (kind != PROXY_PROGRESS)
		count_traffic(network, request, target);
	if (!client_in_session(network->run->client))
		return;

	auto_json cJSON *event = host_event(network, request, target, "allow", NULL);
	json_put_count(event, "connection", request->id);
	json_put_count(event, "sent", request->sent);
	json_put_count(event, "received", request->received);
	cJSON_AddBoolToObject(event, "open", kind != PROXY_CLOSED);
	client_report(network->run->client, event);
}

static void report_failure(struct network *network, const struct proxy_request *request,
			   const char *reason) {
	auto_arena struct arena arena = {0};
	struct run *run = network->run;
	const char *target = host_format(&arena, &request->host, request->port);
	auto_json cJSON *event = host_event(network, request, target, "failed", reason);

	if (run_first_time(run, arena_printf(&arena, "%s %s", target, reason))) {
		log_append(&run->settings->places, event);
		/* The client is told only "502". A refused connection it can explain by itself. */
		if (strstr(reason, "upstream") != NULL || strstr(reason, "certificate") != NULL)
			vec_push(&run->arena, &run->notes,
				 arena_printf(&run->arena, "could not reach %s: %s", target,
					      reason));
	}
	client_report(run->client, event);
}

static void report(void *context, enum proxy_event kind, const struct proxy_request *request,
		   const char *reason, const char *detail) {
	struct network *network = context;
	struct run *run = network->run;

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
		if (run_first_time(run, reason))
			vec_push(&run->arena, &run->notes,
				 arena_printf(&run->arena, "connections were turned away: %s",
					      reason));
		break;
	default:
		report_refusal(network, kind, request, reason, detail);
	}
}

static void finish_connect(void *context, uint32_t ticket, int code) {
	sandbox_finish_connect(((struct network *)context)->run->sandbox, ticket, code);
}

static void want_sockets(void *context) {
	sandbox_request_sockets(((struct network *)context)->run->sandbox);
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
		vec_push(&network->run->arena, &network->published,
			 (struct published){take_fd(&fd), inner});
		return true;
	}
	error_set(err, errno, "cannot publish port %u", outer);
	/* A port in the settings is for every command, and only one of them can have it. */
	if (!strings_contain(&network->run->settings_options.published_ports, entry->text)) {
		run_say(network->run, "%s; this command runs without it", err->text);
		return true;
	}
	return error_cure(err, "stop what listens there, or choose another: --publish OTHER:%u",
			  inner);
}

static bool configure(struct network *network, struct error *err) {
	struct run *run = network->run;
	const struct settings *settings = run->settings;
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
		.injection = run->secrets.injection,
		.spool_directory = settings->places.state,
	};
	if (!hosts_find_upstream(&run->arena, settings, &network->config.upstream, err))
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
		vec_push(&run->arena, &published, entry->text);
	}
	return true;
}

struct network *network_create(struct run *run, struct error *err) {
	struct network *network = xcalloc(1, sizeof(*network));

	network->run = run;
	if (configure(network, err))
		return network;
	network_destroy(network);
	return NULL;
}

bool network_export_authority(const struct network *network, struct buffer *pem) {
	if (network->config.authority != NULL)
		tls_authority_export(network->config.authority, pem);
	return network->config.authority != NULL;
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

void network_plan_ports(struct network *network, struct plan_switches *switches) {
	settings_each (entry, network->run->settings, KEY_ALLOWED_DOMAINS) {
		if (!entry_is_host_port(entry) || is_taken(network, switches, entry->host->port))
			continue;
		if (switches->host_port_count == MAX_HOST_PORTS) {
			run_say(network->run,
				"only the first %d host ports lead outside; \"%s\" and later ones "
				"need the proxy",
				MAX_HOST_PORTS, entry->text);
			return;
		}
		switches->host_ports[switches->host_port_count++] = entry->host->port;
		vec_push(&network->run->arena, &network->host_ports, entry->host->host);
	}
}

void network_start(struct network *network, const struct sandbox_handles *handles) {
	const struct plan_switches *switches = &network->run->plan.switches;
	struct proxy *proxy = network->proxy = proxy_create(network->run->loop, &network->config);

	proxy_listen(proxy, PROXY_HTTP, handles->http, NULL, PORT_HTTP_PROXY);
	proxy_listen(proxy, PROXY_SOCKS, handles->socks, NULL, PORT_SOCKS_PROXY);
	proxy_listen(proxy, PROXY_BROKERED, handles->brokered, NULL, PORT_BROKERED);
	if (run_connects_directly(network->run))
		proxy_listen(proxy, PROXY_DNS, handles->dns, NULL, 0);
	else if (handles->dns >= 0)
		close(handles->dns);
	for (size_t i = 0; i < switches->host_port_count; i++)
		proxy_listen(proxy, PROXY_HOST_PORT, handles->host_ports[i],
			     &network->host_ports.items[i], switches->host_ports[i]);
	vec_each (port, &network->published)
		proxy_publish(proxy, take_fd(&port->fd), port->inner, want_sockets);
}

struct proxy *network_proxy(const struct network *network) {
	return network->proxy;
}

static void wake(UNUSED void *context) {
}

void network_drain(struct network *network) {
	struct alarm *step = alarm_open(network->run->loop, wake, NULL);
	uint64_t last_progress = now_ms();

	/* What waited for a person is refused now, and reported. */
	proxy_reconsider(network->proxy);
	for (uint64_t sent, before = 0; proxy_is_sending(network->proxy, &sent); before = sent) {
		if (sent != before)
			last_progress = now_ms();
		else if (now_ms() - last_progress > DRAIN_PATIENCE_MS)
			break;
		alarm_set(step, DRAIN_STEP_MS);
		loop_step(network->run->loop);
	}
	alarm_close(&step);
}

void network_destroy(struct network *network) {
	if (network == NULL)
		return;
	proxy_destroy(network->proxy);
	vec_each (each, &network->traffic) {
		auto_json cJSON *event = (*each)->event;

		json_put_count(event, "sent", (*each)->sent);
		json_put_count(event, "received", (*each)->received);
		cJSON_ReplaceItemInObject(event, "verdict", json_string("closed"));
		log_append(&network->run->settings->places, event);
	}
	vec_each (port, &network->published)
		fd_close(&port->fd);
	tls_authority_free(network->config.authority);
	free(network);
}
