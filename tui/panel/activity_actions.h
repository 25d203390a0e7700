/* activity_actions.h: what the keys of Activity do to hosts, ports and refusals. */
#pragma once

#include "engine/session/history.h"

struct panel;

/* What f would save for a refusal, and where; else what would cure it; else NULL. */
const char *fix_text(const struct panel *panel, struct arena *arena, const struct event *event);
/* Whether key means anything for the item. */
bool item_takes_key(const struct history_item *item, uint32_t key);
void item_press(struct panel *panel, const struct history_item *item, uint32_t key);
/* Offers the settings that cover all of its refusals. */
void run_learn(struct panel *panel, const struct past_run *run);
