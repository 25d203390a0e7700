/* consult.h: a look at the project's session, for a subcommand that runs nothing. */
#pragma once

#include "engine/policy/hosts.h"
#include "engine/session/client.h"

/* Applies the open session's state, if there is one, to options and grants. */
enum session_status session_consult(struct arena *arena, struct settings_options *options,
				    struct host_grants *grants);
