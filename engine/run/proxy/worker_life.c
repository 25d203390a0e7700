/* worker_life.c: a command's worker, from its first client until the last bytes have left. */
#include "engine/run/proxy/worker_life.h"

#include "engine/run/proxy/child.h"
#include "engine/run/proxy/traffic.h"
#include "engine/secrets/roots.h"
#include "engine/session/protocol.h"
#include "platform/base/clock.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/base/watch.h"
#include "platform/process.h"
#include "platform/sandbox.h"

/* After the command has ended: for the worker's next sign of progress, and in all. */
enum { DRAIN_PATIENCE_MS = 3000, DRAIN_LIMIT_MS = 60000 };

struct idle_listener {
	int fd;
	struct reply order;
	struct watch *watch;
};

static const char *on_request(void *context, const void *message, size_t size) {
	struct worker_life *worker = context;

	if (worker->drain_timer != NULL && now_ms() < worker->drain_deadline)
		alarm_set(worker->drain_timer, DRAIN_PATIENCE_MS);
	return monitor_take_request(worker->monitor, message, size);
}

static void close_all(struct worker_life *worker) {
	vec_each (listener, &worker->listeners) {
		watch_close(&listener->watch);
		fd_close(&listener->fd);
	}
	worker->listeners.count = 0;
	monitor_destroy(worker->monitor);
	child_free(worker->child);
	worker->monitor = NULL;
	worker->child = NULL;
}

/* It is not started again: whatever brought it down could try once more, and fare better. */
static void on_ended(void *context, const char *failure) {
	auto_arena struct arena arena = {0};
	struct worker_life *worker = context;
	bool draining = worker->drain_timer != NULL;

	close_all(worker);
	worker->ended(worker->context);
	if (draining && failure == NULL)
		return;

	const char *text = arena_printf(&arena, "the proxy %s", failure ?: "exited");
	say("%s", text);
	say("  its connections are closed, and this command has no network from now on; run the "
	    "command again");
	traffic_note(worker->config->traffic, text);
	if (!draining)
		sandbox_finish_connect(worker->config->sandbox, EVERY_TICKET, ENETDOWN);
}

static bool uses_tls(const struct monitor_config *config) {
	return config->authority != NULL || config->upstream.for_tunnels.tls ||
	       config->upstream.for_plain_http.tls;
}

static struct proxy_setup make_setup(struct arena *arena, const struct settings *settings,
				     const struct monitor_config *config) {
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
		.roots = uses_tls(config) ? tls_all_roots(arena) : NULL,
	};

	settings_each (entry, settings, KEY_SRT_STRIP_HEADERS)
		setup.stripped_headers =
			arena_printf(arena, "%s%s ", setup.stripped_headers ?: "", entry->text);
	return setup;
}

static bool spawn(struct worker_life *worker, char *const *environment, struct error *err) {
	auto_arena struct arena arena = {0};

	if (uses_tls(worker->config) && !crypto_load(err))
		return false;

	struct proxy_setup setup = make_setup(&arena, worker->settings, worker->config);
	worker->child = child_start(worker->loop, &setup, environment,
				    &(struct child_hooks){worker, on_request, on_ended}, err);
	if (worker->child != NULL)
		worker->monitor = monitor_create(worker->loop, worker->config);
	return worker->child != NULL;
}

/*
 * These variables name code for the worker to load before it is confined, maybe in a place that the
 * command can write. So a worker that needs any of them starts before the command does.
 */
bool worker_start_early(struct worker_life *worker, struct error *err) {
	static const char *const names[] = {"LD_LIBRARY_PATH", "OPENSSL_CONF",
					    "OPENSSL_CONF_INCLUDE", "OPENSSL_ENGINES",
					    "OPENSSL_MODULES"};
	auto_arena struct arena arena = {0};
	char *environment[COUNT(names) + 1] = {NULL};
	size_t count = 0;

	if (!uses_tls(worker->config) && !process_uses_library_path())
		return true;
	for (size_t i = 0; i < COUNT(names); i++)
		if (env_value(names[i]) != NULL)
			environment[count++] =
				arena_printf(&arena, "%s=%s", names[i], env_value(names[i]));
	return count == 0 || spawn(worker, environment, err);
}

/* Starts it unless it runs, and hands it the listeners. Returns whether it runs. */
static bool start(struct worker_life *worker) {
	auto_arena struct arena arena = {0};
	struct error err;

	if (worker->child == NULL && !spawn(worker, (char *[]){NULL}, &err)) {
		on_ended(worker, arena_printf(&arena, "could not start: %s", err.text));
		return false;
	}
	vec_each (listener, &worker->listeners) {
		watch_close(&listener->watch);
		child_send(worker->child, &listener->order, take_fd(&listener->fd));
	}
	worker->listeners.count = 0;
	return true;
}

static void on_first_client(void *worker, UNUSED int events) {
	start(worker);
}

void worker_add_listener(struct worker_life *worker, enum listener_kind kind, int fd,
			 const struct host *host, uint16_t port) {
	struct idle_listener listener = {fd, {ORDER_LISTEN, .listener = kind, .port = port}};

	if (fd < 0)
		return;
	text_copy(listener.order.text, sizeof(listener.order.text), host != NULL ? host->name : "");
	listener.watch = watch_open(worker->loop, fd, on_first_client, worker);
	vec_push(&worker->arena, &worker->listeners, listener);
}

void worker_serve_published(struct worker_life *worker, uint16_t inner, int fd) {
	if (start(worker))
		child_send(worker->child, &(struct reply){ORDER_SERVE, .port = inner}, fd);
	else
		close(fd);
}

void worker_want_progress(struct worker_life *worker) {
	if (worker->child == NULL || worker->reports_progress)
		return;
	worker->reports_progress = true;
	child_send(worker->child, &(struct reply){ORDER_REPORT, .number = PROGRESS_EVERY_MS}, -1);
}

static bool has_client(const struct worker_life *worker) {
	vec_each (listener, &worker->listeners)
		if (fd_wait_readable(listener->fd, 0))
			return true;
	return false;
}

static void on_drain_timeout(void *context) {
	const struct worker_life *worker = context;

	if (worker->child != NULL)
		child_abort(worker->child, "was ended, since it did not finish after the command");
}

void worker_drain(struct worker_life *worker) {
	worker->drain_timer = alarm_open(worker->loop, on_drain_timeout, worker);
	worker->drain_deadline = now_ms() + DRAIN_LIMIT_MS;
	/* A command may send its last words and exit before we have even seen it connect. */
	if (has_client(worker))
		start(worker);
	if (worker->child == NULL)
		return;
	child_send(worker->child, &(struct reply){ORDER_FINISH}, -1);
	alarm_set(worker->drain_timer, DRAIN_PATIENCE_MS);
	while (worker->child != NULL)
		loop_step(worker->loop);
}

void worker_free(struct worker_life *worker) {
	close_all(worker);
	alarm_close(&worker->drain_timer);
	arena_free(&worker->arena);
}
