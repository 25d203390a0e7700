/* watch.h: learning that a settings file may have changed, without polling. */
#pragma once

#include "engine/settings/settings.h"
#include "platform/base/directory_watch.h"

/* When the watch rings, ask settings_stale(), and then call this again. */
void settings_watch_update(struct directory_watch *watch, const struct settings *settings);
