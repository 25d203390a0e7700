/* worker_life.h: a command's worker, from its first client until the last bytes have left. */
#pragma once

#include <uv.h>

#include "engine/run/proxy/monitor.h"
#include "engine/settings/settings.h"

/* Set the first five fields, and zero the rest. */
struct worker_life {
	uv_loop_t *loop;
	const struct settings *settings;
	const struct monitor_config *config;
	void (*ended)(void *context); /* no client will be served any more */
	void *context;

	struct child *child; /* these two while it runs */
	struct monitor *monitor;
	struct arena arena;
	VEC(struct idle_listener) listeners; /* until it takes them */
	bool reports_progress;
	struct alarm *drain_timer; /* once the command has ended */
	uint64_t drain_deadline;
};

/* Call before the command starts. Most workers do not start yet. */
bool worker_start_early(struct worker_life *worker, struct error *err);
/* Takes fd, which may be -1, and starts the worker once that has a client. host may be NULL. */
void worker_add_listener(struct worker_life *worker, enum listener_kind kind, int fd,
			 const struct host *host, uint16_t port);
/* Takes fd, a client from outside for that port inside. */
void worker_serve_published(struct worker_life *worker, uint16_t inner, int fd);
/* If it runs: has it report the bytes of its connections from now on. */
void worker_want_progress(struct worker_life *worker);
/* Lets what the command sent before it ended reach its servers, and waits for the worker's end. */
void worker_drain(struct worker_life *worker);
void worker_free(struct worker_life *worker);
