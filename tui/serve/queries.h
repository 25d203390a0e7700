/* queries.h: the "check" and "config" methods, which may have to walk the disk. */
#pragma once

#include "engine/session/server.h"
#include "tui/serve/rpc.h"

/* Both load the settings anew, by the options of those given. The reply may come later. */
void query_check(struct rpc *rpc, const struct session *session, const struct settings *settings,
		 const cJSON *id, const cJSON *params);
void query_config(struct rpc *rpc, const struct session *session, const struct settings *settings,
		  const cJSON *id);
