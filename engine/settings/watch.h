/* watch.h: hearing that a settings file may have changed, without polling. */
#pragma once

#include <uv.h>

#include "engine/settings/settings.h"

struct settings_watch;

/* changed is a hint: ask settings_stale(), and then aim again, as directories come and go. */
struct settings_watch *settings_watch_open(uv_loop_t *loop, void (*changed)(void *context),
					   void *context);
void settings_watch_update(struct settings_watch *watch, const struct settings *settings);
void settings_watch_close(struct settings_watch *watch);
