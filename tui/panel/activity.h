/* activity.h: the Activity tab. */
#pragma once

#include "engine/events/event.h"

struct panel;

void activity_add(struct panel *panel, const struct event *event);
