/* upstream.h: which proxy this machine itself must go through. */
#pragma once

#include "engine/settings/settings.h"
#include "platform/net/upstream.h"

/* From the launch environment and trusted settings. */
bool upstream_find(struct arena *arena, const struct settings *settings, struct upstream *upstream,
		   struct error *err);
