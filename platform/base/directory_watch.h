/* directory_watch.h: learning, without polling, that a few directories may have changed. */
#pragma once

#include <uv.h>

#include "platform/base/arena.h"

struct directory_watch;

/* changed is a hint, and comes once for a burst. Aim again then, as directories come and go. */
struct directory_watch *directory_watch_open(uv_loop_t *loop, void (*changed)(void *context),
					     void *context);
/* Watches for these paths to be made, written or replaced, in place of the earlier ones. */
void directory_watch_aim(struct directory_watch *watch, const strings *paths);
/* As if something had changed. */
void directory_watch_ring(struct directory_watch *watch);
void directory_watch_close(struct directory_watch *watch);
