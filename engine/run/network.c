/* network.c: a command's way out: joins its worker to its policy and its localhost. */
#include "engine/run/network.h"

#include "engine/policy/host_rules.h"
#include "engine/policy/upstream.h"
#include "engine/run/localhost/fixed_ports.h"
#include "engine/run/localhost/localhost.h"
#include "engine/run/proxy/child.h"
#include "engine/run/proxy/host_policy.h"
#include "engine/run/proxy/request_policy.h"
#include "engine/run/proxy/traffic.h"
#include "engine/run/proxy/worker_life.h"
#include "platform/base/fd.h"

struct network {
	struct arena arena;
	struct host_policy policy;
	struct request_policy requests;
	struct monitor_config config;
	struct publisher *publisher;
	struct localhost *localhost;
	struct worker_life worker;
	host_patterns host_ports; /* without a broker, each has a listener inside */
	unsigned swept_changes;	  /* the settings' count at the last network_close_unread() */
};

static struct local_server find_local(void *context, const struct destination *to) {
	return localhost_find_server(((struct network *)context)->localhost, to);
}

static bool is_published(void *context, uint16_t port) {
	return publisher_covers(((struct network *)context)->publisher, port);
}

static struct host_decision decide(void *context, struct arena *arena, const struct destination *to,
				   enum route route) {
	return host_policy_decide(&((struct network *)context)->policy, arena, to, route);
}

static struct request_decision decide_request(void *context, struct arena *arena,
					      const struct destination *to, enum route route,
					      const struct request_summary *request,
					      bool may_wait) {
	return request_policy_decide(&((struct network *)context)->requests, arena, to, route,
				     request, may_wait);
}

static const char *forbid_address(void *context, const struct destination *to,
				  const struct in6_addr *address) {
	const struct network *network = context;

	return hosts_forbid_address(network->policy.settings->current, &to->host, to->port,
				    address);
}

static void send_reply(void *context, const struct reply *reply, int fd) {
	child_send(((struct network *)context)->worker.child, reply, fd);
}

static void send_answer(void *context, const struct reply *reply, int fd) {
	child_answer(((struct network *)context)->worker.child, reply, fd);
}

static void on_worker_ended(void *context) {
	publisher_stop(((struct network *)context)->publisher);
}

static void on_published_client(void *context, uint16_t inner, int fd) {
	worker_serve_published(&((struct network *)context)->worker, inner, fd);
}

static bool configure(struct network *network, const struct settings *settings, struct error *err) {
	const struct entry *certificate = settings_first(settings, KEY_TLS_CERTIFICATE);
	struct monitor_config *config = &network->config;

	config->custom_http_port = (uint16_t)settings_number(settings, KEY_HTTP_PROXY_PORT);
	config->custom_socks_port = (uint16_t)settings_number(settings, KEY_SOCKS_PROXY_PORT);
	config->spool_directory = settings->places.state;
	if (!upstream_find(&network->arena, settings, &config->upstream, err))
		return false;
	if (settings_need_authority(settings)) {
		config->authority = tls_authority_create(
			certificate != NULL ? certificate->path : NULL,
			certificate != NULL ? settings_first(settings, KEY_TLS_KEY)->path : NULL,
			err);
		if (config->authority == NULL)
			return false;
	}
	return true;
}

static bool open_localhost(struct network *network, const struct network_owner *owner, bool broker,
			   struct error *err) {
	network->publisher = publisher_create(
		owner->loop, owner->settings->initial, broker, owner->report->quiet,
		&(struct publisher_hooks){network, on_published_client}, err);
	if (network->publisher == NULL)
		return false;
	network->localhost = localhost_create(
		&(struct localhost_owner){owner->loop, owner->settings, owner->report,
					  owner->sandbox, network->publisher, owner->own_localhost},
		broker);
	return true;
}

static void on_review(void *network) {
	network_reconsider(network);
}

struct network *network_create(const struct network_owner *owner, struct plan_switches *switches,
			       struct error *err) {
	struct network *network = xcalloc(1, sizeof(*network));

	network->worker = (struct worker_life){owner->loop, owner->settings->initial,
					       &network->config, on_worker_ended, network};
	network->policy = (struct host_policy){
		.loop = owner->loop,
		.settings = owner->settings,
		.client = owner->client,
		.report = owner->report,
		.injection = &owner->secrets->injection,
		.carried = owner->carried_hosts,
		.reviews = {on_review, network},
	};
	network->requests.hosts = &network->policy;
	network->config = (struct monitor_config){
		.hooks = {network, is_published, find_local, decide, forbid_address, send_reply,
			  send_answer, decide_request},
		.traffic = traffic_create(&network->policy),
		.sandbox = owner->sandbox,
		.injection = &owner->secrets->injection,
	};
	if (!configure(network, owner->settings->initial, err) ||
	    !open_localhost(network, owner, switches->broker, err) ||
	    !worker_start_early(&network->worker, err)) {
		network_destroy(network);
		return NULL;
	}
	if (!switches->broker)
		network->host_ports =
			fixed_ports_plan(&network->arena, owner->settings->initial,
					 network->publisher, switches, owner->report->quiet);
	return network;
}

const struct tls_authority *network_authority(const struct network *network) {
	return network->config.authority;
}

void network_start(struct network *network, const struct sandbox_handles *handles, bool direct) {
	struct worker_life *worker = &network->worker;

	worker_add_listener(worker, LISTENER_HTTP, handles->http, NULL, PORT_HTTP_PROXY);
	worker_add_listener(worker, LISTENER_SOCKS, handles->socks, NULL, PORT_SOCKS_PROXY);
	if (direct)
		worker_add_listener(worker, LISTENER_DNS, handles->dns, NULL, 0);
	else
		fd_close(&(int){handles->dns});
	for (size_t i = 0; i < network->host_ports.count; i++)
		worker_add_listener(worker, LISTENER_HOST_PORT, handles->host_ports[i],
				    &network->host_ports.items[i].host,
				    network->host_ports.items[i].port);
	/* Last, since its clients ask for the others. */
	worker_add_listener(worker, LISTENER_BROKERED, handles->brokered, NULL, PORT_BROKERED);
}

void network_reconsider(struct network *network) {
	network->policy.changes++;
	if (network->worker.monitor != NULL)
		monitor_reconsider(network->worker.monitor);
}

void network_take_answer(struct network *network, const struct question *question,
			 enum answer answer) {
	if (question->kind == QUESTION_REQUEST)
		request_policy_take_answer(&network->requests, question, answer);
	else
		host_policy_take_answer(&network->policy, question, answer);
	network_reconsider(network);
	network->requests.answered = network->policy.once = NULL;
}

void network_forget_declines(struct network *network) {
	network->policy.declined = network->requests.declined = (struct declines){0};
}

static bool matches(const void *pattern, const struct destination *to) {
	return host_pattern_matches(pattern, &to->host, to->port);
}

void network_close_host(struct network *network, const struct host_pattern *pattern) {
	if (network->worker.monitor != NULL)
		monitor_reset(network->worker.monitor, matches, pattern);
}

static bool has_lapsed(const void *policy, const struct destination *to) {
	return host_policy_judge(policy, to).decision != ALLOW;
}

void network_close_lapsed(struct network *network) {
	if (network->worker.monitor != NULL)
		monitor_reset(network->worker.monitor, has_lapsed, &network->policy);
}

static bool has_gained_rules(void *context, const struct destination *to) {
	struct network *network = context;

	host_policy_refresh(&network->policy);
	if (network->policy.settings->changes == network->swept_changes)
		return false;

	struct verdict verdict = host_policy_judge(&network->policy, to);
	return verdict.has_rules || (verdict.decision == DENY && verdict.entry != NULL &&
				     verdict.entry->request != NULL);
}

void network_close_unread(struct network *network) {
	if (network->worker.monitor != NULL)
		monitor_reset_unread(network->worker.monitor, has_gained_rules, network);
	network->swept_changes = network->policy.settings->changes;
}

void network_take_event(struct network *network, const struct sandbox_event *event) {
	if (event->kind == SANDBOX_PORT) {
		localhost_take_news(network->localhost, event);
	} else if (!localhost_supply_sockets(network->localhost, event->sockets) &&
		   (network->worker.monitor == NULL ||
		    !monitor_supply_sockets(network->worker.monitor, event->sockets))) {
		fd_close(&(int){event->sockets[0]});
		fd_close(&(int){event->sockets[1]});
	}
}

void network_publish(struct network *network, uint16_t port, bool wanted) {
	localhost_publish(network->localhost, port, wanted);
}

void network_report_ports(const struct network *network) {
	localhost_report_ports(network->localhost);
}

void network_report_progress(struct network *network) {
	worker_want_progress(&network->worker);
}

void network_drain(struct network *network) {
	localhost_stop(network->localhost);
	publisher_stop(network->publisher);
	host_reviews_stop(&network->policy.reviews);
	network_reconsider(network); /* what waited for a person is refused now, and reported */
	worker_drain(&network->worker);
}

void network_destroy(struct network *network) {
	if (network == NULL)
		return;
	worker_free(&network->worker);
	localhost_destroy(network->localhost);
	publisher_destroy(network->publisher);

	traffic_destroy(network->config.traffic);
	tls_authority_destroy(network->config.authority);
	host_reviews_free(&network->policy.reviews);
	arena_free(&network->requests.arena);
	arena_free(&network->policy.arena);
	arena_free(&network->arena);
	free(network);
}
