/* host_reviews.h: what the reviewer has said, or is yet to say, of one command's hosts. */
#pragma once

#include <uv.h>

#include "engine/events/question.h"
#include "engine/settings/settings.h"
#include "platform/base/map.h"

enum host_review_state {
	HOST_REVIEW_NONE,
	HOST_REVIEW_PENDING,
	HOST_REVIEW_YES,
	HOST_REVIEW_NO,
	HOST_REVIEW_FAILED
};

/* Set changed and context, and zero the rest. */
struct host_reviews {
	void (*changed)(void *context);
	void *context;
	struct arena arena;
	struct map by_host;
	VEC(struct host_review *) all;
	size_t pending;
	bool stopped;
};

enum host_review_state host_reviews_state(const struct host_reviews *reviews, const char *host,
					  uint16_t port);
/* Asks, unless that has been done. HOST_REVIEW_FAILED past the limits too. */
enum host_review_state host_reviews_ask(struct host_reviews *reviews, uv_loop_t *loop,
					const struct settings *settings,
					const struct question *question);
/* Those that are pending fail, and so does each new one. */
void host_reviews_stop(struct host_reviews *reviews);
void host_reviews_free(struct host_reviews *reviews);
