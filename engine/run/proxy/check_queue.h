/* check_queue.h: the HTTP requests that the worker wants judged, until each is settled. */
#pragma once

#include "engine/run/proxy/flow.h"
#include "engine/run/proxy/monitor.h"
#include "platform/net/url_glob.h"

struct check_queue {
	const struct monitor_config *config;
	TAILQ_HEAD(, queued_check) checks; /* each waits for a person, or for its status */
	size_t count;
	char path[MAX_URL_PATH + 1]; /* of the next one, so far */
};

void check_queue_init(struct check_queue *queue, const struct monitor_config *config);
/* These three serve the worker's requests. They return NULL, or what is wrong with one. */
const char *check_queue_add_path(struct check_queue *queue, const char *piece);
const char *check_queue_add(struct check_queue *queue, const struct flow *flow,
			    const struct request *request);
const char *check_queue_finish(struct check_queue *queue, uint64_t id, uint32_t number, int status);
void check_queue_reconsider(struct check_queue *queue);
/* Drops those of a client that has gone. */
void check_queue_forget(struct check_queue *queue, uint64_t id);
