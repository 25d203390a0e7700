/* actions.h: what the keys of Activity do to hosts, ports and refusals. */
#pragma once

#include "engine/session/history.h"

struct panel;

/* Whether key means anything for the item. */
bool item_takes_key(const struct history_item *item, uint32_t key);
/* What it does, as in "deny". */
const char *item_verb(const struct history_item *item, uint32_t key);
void item_press(struct panel *panel, const struct history_item *item, uint32_t key);
