/* reviewer.h: cordon.reviewer, a program that answers in a person's place in the auto mode. */
#pragma once

#include <uv.h>

#include "engine/events/question.h"
#include "engine/settings/settings.h"

enum { REVIEWER_LIMIT_MS = 30000 };

struct reviewer;

bool reviewer_in_force(const struct settings *settings);
/*
 * answered gets Yes, No, or ANSWER_NONE if the reviewer failed, which has then been said. The
 * reviewer is freed by then. NULL, and no call, if it failed at once.
 */
struct reviewer *reviewer_start(uv_loop_t *loop, const struct settings *settings,
				const struct question *question, uint64_t limit_ms,
				void (*answered)(void *context, enum answer answer), void *context);
/* Ends the reviewer, without a call. Accepts NULL. */
void reviewer_cancel(struct reviewer *reviewer);
/* Starts one, and waits. ANSWER_NONE also if there is no reviewer in force. */
enum answer reviewer_ask(uv_loop_t *loop, const struct settings *settings,
			 const struct question *question, uint64_t limit_ms);
