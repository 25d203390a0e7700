/* target.h: what an answer about a host covers, and the rule that would save it. */
#pragma once

#include "engine/events/question.h"
#include "engine/settings/edit.h"

enum answer_target { TARGET_PORT, TARGET_HOST, TARGET_DOMAIN, TARGET_COUNT };

extern const char *const target_names[TARGET_COUNT];

/* HOST:PORT, HOST or *.DOMAIN. NULL if the question cannot be answered for that. */
const char *target_entry(struct arena *arena, const struct question *question,
			 enum answer_target target);
/* Whether it asks about a host that the entry matches. */
bool target_covers(const char *entry, const struct question *question);
struct edit target_rule(struct arena *arena, const char *entry, bool allows);
