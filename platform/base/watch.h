/* watch.h: descriptors and timers on the loop, which can be dropped at any moment. */
#pragma once

#include <stdbool.h>
#include <uv.h>

struct watch;
struct alarm;

/* events is a mask of UV_READABLE and UV_WRITABLE. Borrows fd, and makes it non-blocking. */
struct watch *watch_open(uv_loop_t *loop, int fd, void (*ready)(void *context, int events),
			 void *context);
void watch_set(struct watch *watch, int events);
/* Call before closing the descriptor. Sets *watch to NULL. */
void watch_close(struct watch **watch);

struct alarm *alarm_open(uv_loop_t *loop, void (*ring)(void *context), void *context);
/* Rings once, after delay_ms; this replaces an earlier setting. */
void alarm_set(struct alarm *alarm, uint64_t delay_ms);
bool alarm_is_set(const struct alarm *alarm);
void alarm_cancel(struct alarm *alarm);
void alarm_close(struct alarm **alarm);

/* Runs the loop until something has happened, so that the caller can look whether it is done. */
void loop_step(uv_loop_t *loop);
