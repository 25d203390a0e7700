/* fixes.h: offering the change to the settings that would cover a refusal. */
#pragma once

#include "engine/session/history.h"
#include "engine/settings/keys.h"

struct panel;

/* The chosen scope, unless the key would not count there. */
enum scope fix_scope(const struct panel *panel, enum key_id key);
/* What f would change for a refusal, and where; else what would cure it; else NULL. */
const char *fix_text(const struct panel *panel, struct arena *arena, const struct event *event);
/* Whether f has something to offer for it. */
bool fix_is_open(const struct panel *panel, const struct event *event);
void fix_offer(struct panel *panel, const struct event *event);
/* Offers the settings that cover all of its refusals, but for those that a person chose. */
void fix_offer_all(struct panel *panel, const struct past_run *run);
