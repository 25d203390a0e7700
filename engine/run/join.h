/* join.h: joining the project's session before a run, and what to do if it does not answer. */
#pragma once

#include "engine/run/run.h"
#include "engine/session/client.h"

/* False if the command must not run. With no session at all, it may. */
bool join_session(struct client *client, struct live_settings *live,
		  const struct run_options *options, struct error *err);
