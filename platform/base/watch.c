/* watch.c: descriptors and timers on the loop, which can be dropped at any moment. */
#include "platform/base/watch.h"

#include <unistd.h>

#include "platform/base/alloc.h"

struct watch {
	uv_poll_t poll;
	uv_idle_t always; /* for a file that epoll refuses, and that is always ready */
	bool pollable;
	int events;
	void (*ready)(void *, int);
	void *context;
};

struct alarm {
	uv_timer_t timer;
	void (*ring)(void *);
	void *context;
};

static void release(uv_handle_t *handle) {
	free(handle->data);
}

struct watch *watch_open(uv_loop_t *loop, int fd, void (*ready)(void *, int), void *context) {
	struct watch *watch = xcalloc(1, sizeof(*watch));

	*watch = (struct watch){.ready = ready, .context = context};
	watch->pollable = uv_poll_init(loop, &watch->poll, fd) == 0;
	if (!watch->pollable)
		uv_idle_init(loop, &watch->always);
	watch->poll.data = watch->always.data = watch;
	watch_set(watch, UV_READABLE);
	return watch;
}

static void on_poll(uv_poll_t *poll, int status, int events) {
	struct watch *watch = poll->data;

	if (status < 0) { /* libuv has stopped; reading on lets the owner meet the error */
		events = watch->events;
		uv_poll_start(poll, events, on_poll);
	}
	watch->ready(watch->context, events);
}

static void on_idle(uv_idle_t *idle) {
	struct watch *watch = idle->data;

	watch->ready(watch->context, watch->events);
}

void watch_set(struct watch *watch, int events) {
	if (watch == NULL || watch->events == events)
		return;
	watch->events = events;
	if (watch->pollable)
		uv_poll_start(&watch->poll, events, on_poll);
	else if (events != 0)
		uv_idle_start(&watch->always, on_idle);
	else
		uv_idle_stop(&watch->always);
}

void watch_close(struct watch **watch) {
	if (*watch != NULL)
		uv_close((*watch)->pollable ? (uv_handle_t *)&(*watch)->poll
					    : (uv_handle_t *)&(*watch)->always,
			 release);
	*watch = NULL;
}

struct alarm *alarm_open(uv_loop_t *loop, void (*ring)(void *), void *context) {
	struct alarm *alarm = xcalloc(1, sizeof(*alarm));

	*alarm = (struct alarm){.ring = ring, .context = context};
	uv_timer_init(loop, &alarm->timer);
	alarm->timer.data = alarm;
	return alarm;
}

static void on_timer(uv_timer_t *timer) {
	const struct alarm *alarm = timer->data;

	uv_stop(timer->loop); /* or this step would go on to sleep, with its caller's work done */
	alarm->ring(alarm->context);
}

void alarm_set(struct alarm *alarm, uint64_t delay_ms) {
	uv_update_time(alarm->timer.loop);
	uv_timer_start(&alarm->timer, on_timer, delay_ms, 0);
}

bool alarm_is_set(const struct alarm *alarm) {
	return uv_is_active((const uv_handle_t *)&alarm->timer) != 0;
}

void alarm_cancel(struct alarm *alarm) {
	uv_timer_stop(&alarm->timer);
}

void alarm_close(struct alarm **alarm) {
	if (*alarm != NULL)
		uv_close((uv_handle_t *)&(*alarm)->timer, release);
	*alarm = NULL;
}

void loop_step(uv_loop_t *loop) {
	uv_run(loop, UV_RUN_ONCE);
}
