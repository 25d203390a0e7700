/* prompts.h: passing a session's prompts to the client, and taking its answers. */
#pragma once

#include "engine/session/server.h"
#include "tui/serve/rpc.h"

/* call is the id of the "run" request that asks, or NULL. */
void prompts_send(struct rpc *rpc, const struct session_prompt *prompt, const cJSON *call);
void prompts_withdraw(struct rpc *rpc, const struct session_prompt *prompt);
/* For any response of the client's. */
void prompts_take_answer(struct session *session, const struct settings *settings,
			 const cJSON *message);
