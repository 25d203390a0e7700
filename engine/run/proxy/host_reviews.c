/* host_reviews.c: the reviewer is asked once for each host and port, and that holds for the run. */
#include "engine/run/proxy/host_reviews.h"

#include "engine/session/reviewer.h"

enum { MAX_PENDING = 32, MAX_REVIEWS = 4096 };

struct host_review {
	struct host_reviews *reviews;
	enum host_review_state state;
	struct reviewer *running;
};

enum host_review_state host_reviews_state(const struct host_reviews *reviews, const char *host,
					  uint16_t port) {
	auto_free char *key = xprintf("%s %u", host, port);
	const struct host_review *review = map_get(&reviews->by_host, key);

	return review != NULL ? review->state : HOST_REVIEW_NONE;
}

static void on_answer(void *context, enum answer answer) {
	struct host_review *review = context;

	review->running = NULL;
	review->state = answer == ANSWER_YES  ? HOST_REVIEW_YES
			: answer == ANSWER_NO ? HOST_REVIEW_NO
					      : HOST_REVIEW_FAILED;
	review->reviews->pending--;
	review->reviews->changed(review->reviews->context);
}

enum host_review_state host_reviews_ask(struct host_reviews *reviews, uv_loop_t *loop,
					const struct settings *settings,
					const struct question *question) {
	struct arena *arena = &reviews->arena;
	enum host_review_state state = host_reviews_state(reviews, question->host, question->port);

	if (state != HOST_REVIEW_NONE)
		return state;
	if (reviews->stopped || reviews->all.count == MAX_REVIEWS)
		return HOST_REVIEW_FAILED;
	if (reviews->pending == MAX_PENDING) /* it is looked at again after each answer */
		return HOST_REVIEW_PENDING;

	struct host_review *review = arena_new(arena, struct host_review);
	review->reviews = reviews;
	review->running =
		reviewer_start(loop, settings, question, REVIEWER_LIMIT_MS, on_answer, review);
	review->state = review->running != NULL ? HOST_REVIEW_PENDING : HOST_REVIEW_FAILED;
	reviews->pending += review->running != NULL;
	vec_push(arena, &reviews->all, review);
	map_put(arena, &reviews->by_host,
		arena_printf(arena, "%s %u", question->host, question->port), review);
	return review->state;
}

void host_reviews_stop(struct host_reviews *reviews) {
	reviews->stopped = true;
	vec_each (each, &reviews->all) {
		if ((*each)->running != NULL) {
			reviewer_cancel((*each)->running);
			**each = (struct host_review){reviews, HOST_REVIEW_FAILED};
		}
	}
}

void host_reviews_free(struct host_reviews *reviews) {
	host_reviews_stop(reviews);
	arena_free(&reviews->arena);
}
