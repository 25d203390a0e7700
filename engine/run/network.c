/* network.c: a command's listeners, and the worker that starts when one of them is first used. */
#include "engine/run/network.h"

#include "engine/policy/host_rules.h"
#include "engine/policy/upstream.h"
#include "engine/run/localhost/fixed_ports.h"
#include "engine/run/localhost/localhost.h"
#include "engine/run/proxy/child.h"
#include "engine/run/proxy/host_policy.h"
#include "engine/run/proxy/request_policy.h"
#include "engine/run/proxy/traffic.h"
#include "engine/secrets/roots.h"
#include "engine/session/protocol.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/process.h"

/* After the command has ended: for the worker's next sign of progress, and in all. */
enum { DRAIN_PATIENCE_MS = 3000, DRAIN_LIMIT_MS = 60000 };

struct idle_listener {
	int fd;
	struct reply order;
	struct watch *watch;
};

struct network {
	struct arena arena;
	uv_loop_t *loop;
	struct host_policy policy;
	struct request_policy requests;
	struct monitor_config config;
	struct publisher *publisher;
	struct localhost *localhost;
	host_patterns host_ports;	     /* without a broker, each has a listener inside */
	VEC(struct idle_listener) listeners; /* until the worker takes them */

	struct child *child; /* these two while it runs */
	struct monitor *monitor;
	bool reports;
	struct alarm *patience; /* while it drains */
	uint64_t drain_deadline;
	unsigned swept_changes; /* the settings' count at the last network_close_unread() */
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
	child_send(((struct network *)context)->child, reply, fd);
}

static void send_answer(void *context, const struct reply *reply, int fd) {
	child_answer(((struct network *)context)->child, reply, fd);
}

static const char *on_request(void *context, const void *message, size_t size) {
	struct network *network = context;

	if (network->patience != NULL && now_ms() < network->drain_deadline)
		alarm_set(network->patience, DRAIN_PATIENCE_MS);
	return monitor_take_request(network->monitor, message, size);
}

static void close_all(struct network *network) {
	vec_each (listener, &network->listeners) {
		watch_close(&listener->watch);
		fd_close(&listener->fd);
	}
	monitor_destroy(network->monitor);
	child_free(network->child);
	network->monitor = NULL;
	network->child = NULL;
}

/* It is not started again: whatever brought it down could try once more, and fare better. */
static void on_worker_ended(void *context, const char *failure) {
	auto_arena struct arena arena = {0};
	struct network *network = context;

	close_all(network);
	publisher_stop(network->publisher);
	if (network->patience != NULL && failure == NULL)
		return;

	const char *text = arena_printf(&arena, "the proxy %s", failure ?: "exited");
	say("%s", text);
	say("  its connections are closed, and this command has no network from now on; run the "
	    "command again");
	traffic_note(network->config.traffic, text);
	if (network->patience == NULL)
		sandbox_finish_connect(network->config.sandbox, EVERY_TICKET, ENETDOWN);
}

static bool uses_tls(const struct monitor_config *config) {
	return config->authority != NULL || config->upstream.for_tunnels.tls ||
	       config->upstream.for_plain_http.tls;
}

static bool spawn_worker(struct network *network, char *const *environment, struct error *err) {
	auto_arena struct arena arena = {0};
	const struct monitor_config *config = &network->config;
	const struct settings *settings = network->policy.settings->initial;
	struct proxy_setup setup = {
		.for_tunnels = config->upstream.for_tunnels,
		.for_plain_http = config->upstream.for_plain_http,
		.custom_http = config->custom_http_port != 0,
		.custom_socks = config->custom_socks_port != 0,
		.max_terminated = (unsigned)settings_number(settings, KEY_TLS_MAX_TUNNELS),
		.handshake_timeout_ms = (unsigned)settings_number(settings, KEY_TLS_HANDSHAKE_MS),
		.exact_host = settings_flag(settings, KEY_SRT_HOST_MATCH),
		.normalize_paths =
			requests_all_judged(settings) &&
			text_equal(settings_text(settings, KEY_SRT_AMBIGUOUS_TARGET), "normalize"),
	};

	settings_each (entry, settings, KEY_SRT_STRIP_HEADERS)
		setup.stripped_headers =
			arena_printf(&arena, "%s%s ", setup.stripped_headers ?: "", entry->text);

	if (uses_tls(config)) {
		if (!crypto_load(err))
			return false;
		setup.roots = tls_all_roots(&arena);
	}
	network->child =
		child_start(network->loop, &setup, environment,
			    &(struct child_hooks){network, on_request, on_worker_ended}, err);
	if (network->child != NULL)
		network->monitor = monitor_create(network->loop, config);
	return network->child != NULL;
}

/*
 * These variables name code for the worker to load before it is confined, maybe in a place that the
 * command can write. So a worker that needs any of them starts before the command does.
 */
static bool spawn_worker_if_it_needs_variables(struct network *network, struct error *err) {
	static const char *const names[] = {"LD_LIBRARY_PATH", "OPENSSL_CONF",
					    "OPENSSL_CONF_INCLUDE", "OPENSSL_ENGINES",
					    "OPENSSL_MODULES"};
	auto_arena struct arena arena = {0};
	char *environment[COUNT(names) + 1] = {NULL};
	size_t count = 0;

	if (!uses_tls(&network->config) && !process_uses_library_path())
		return true;
	for (size_t i = 0; i < COUNT(names); i++)
		if (env_value(names[i]) != NULL)
			environment[count++] =
				arena_printf(&arena, "%s=%s", names[i], env_value(names[i]));
	return count == 0 || spawn_worker(network, environment, err);
}

static void start_worker(void *context, UNUSED int events) {
	auto_arena struct arena arena = {0};
	struct network *network = context;
	struct error err;

	if (network->child == NULL && !spawn_worker(network, (char *[]){NULL}, &err)) {
		on_worker_ended(network, arena_printf(&arena, "could not start: %s", err.text));
		return;
	}
	vec_each (listener, &network->listeners) {
		watch_close(&listener->watch);
		child_send(network->child, &listener->order, take_fd(&listener->fd));
	}
	network->listeners.count = 0;
}

static void on_published_client(void *context, uint16_t inner, int fd) {
	struct network *network = context;

	start_worker(network, 0);
	if (network->child != NULL)
		child_send(network->child, &(struct reply){ORDER_SERVE, .port = inner}, fd);
	else
		close(fd);
}

/* Takes fd, which may be -1. host may be NULL. */
static void add_listener(struct network *network, enum listener_kind kind, int fd,
			 const struct host *host, uint16_t port) {
	struct idle_listener listener = {fd, {ORDER_LISTEN, .listener = kind, .port = port}};

	text_copy(listener.order.text, sizeof(listener.order.text), host != NULL ? host->name : "");
	if (fd >= 0)
		vec_push(&network->arena, &network->listeners, listener);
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

	network->loop = owner->loop;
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
	    !spawn_worker_if_it_needs_variables(network, err)) {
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
	add_listener(network, LISTENER_HTTP, handles->http, NULL, PORT_HTTP_PROXY);
	add_listener(network, LISTENER_SOCKS, handles->socks, NULL, PORT_SOCKS_PROXY);
	if (direct)
		add_listener(network, LISTENER_DNS, handles->dns, NULL, 0);
	else
		fd_close(&(int){handles->dns});
	for (size_t i = 0; i < network->host_ports.count; i++)
		add_listener(network, LISTENER_HOST_PORT, handles->host_ports[i],
			     &network->host_ports.items[i].host, network->host_ports.items[i].port);
	/* Last, since its clients ask for the others. */
	add_listener(network, LISTENER_BROKERED, handles->brokered, NULL, PORT_BROKERED);
	vec_each (listener, &network->listeners)
		listener->watch = watch_open(network->loop, listener->fd, start_worker, network);
}

void network_reconsider(struct network *network) {
	network->policy.changes++;
	if (network->monitor != NULL)
		monitor_reconsider(network->monitor);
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

void network_forget_refusals(struct network *network) {
	network->policy.refused = network->requests.refused = (struct refusals){0};
}

static bool matches(const void *pattern, const struct destination *to) {
	return host_pattern_matches(pattern, &to->host, to->port);
}

void network_close_host(struct network *network, const struct host_pattern *pattern) {
	if (network->monitor != NULL)
		monitor_reset(network->monitor, matches, pattern);
}

static bool has_lapsed(const void *policy, const struct destination *to) {
	return host_policy_judge(policy, to).decision != ALLOW;
}

void network_close_lapsed(struct network *network) {
	if (network->monitor != NULL)
		monitor_reset(network->monitor, has_lapsed, &network->policy);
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
	if (network->monitor != NULL)
		monitor_reset_unread(network->monitor, has_gained_rules, network);
	network->swept_changes = network->policy.settings->changes;
}

void network_take_event(struct network *network, const struct sandbox_event *event) {
	if (event->kind == SANDBOX_PORT) {
		localhost_take_news(network->localhost, event);
	} else if (!localhost_supply_sockets(network->localhost, event->sockets) &&
		   (network->monitor == NULL ||
		    !monitor_supply_sockets(network->monitor, event->sockets))) {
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
	if (network->child == NULL || network->reports)
		return;
	network->reports = true;
	child_send(network->child, &(struct reply){ORDER_REPORT, .number = PROGRESS_EVERY_MS}, -1);
}

static void on_patience_lost(void *context) {
	const struct network *network = context;

	if (network->child != NULL)
		child_abort(network->child, "was ended, since it did not finish after the command");
}

void network_drain(struct network *network) {
	localhost_stop(network->localhost);
	publisher_stop(network->publisher);
	host_reviews_stop(&network->policy.reviews);
	network->patience = alarm_open(network->loop, on_patience_lost, network);
	network->drain_deadline = now_ms() + DRAIN_LIMIT_MS;
	/* A command may send its last words and exit before we have even seen it connect. */
	vec_each (listener, &network->listeners)
		if (listener->fd >= 0 && fd_wait_readable(listener->fd, 0))
			start_worker(network, 0);
	if (network->child == NULL)
		return;
	network_reconsider(network); /* what waited for a person is refused now, and reported */
	child_send(network->child, &(struct reply){ORDER_FINISH}, -1);
	alarm_set(network->patience, DRAIN_PATIENCE_MS);
	while (network->child != NULL)
		loop_step(network->loop);
}

void network_destroy(struct network *network) {
	if (network == NULL)
		return;
	close_all(network);
	localhost_destroy(network->localhost);
	publisher_destroy(network->publisher);
	alarm_close(&network->patience);
	traffic_free(network->config.traffic);
	tls_authority_free(network->config.authority);
	host_reviews_free(&network->policy.reviews);
	arena_free(&network->requests.arena);
	arena_free(&network->policy.arena);
	arena_free(&network->arena);
	free(network);
}
