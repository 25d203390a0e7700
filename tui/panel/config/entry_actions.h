/* entry_actions.h: moving one entry to another scope, and trusting it. */
#pragma once

#include "engine/settings/settings.h"

struct panel;

void open_move_form(struct panel *panel, const struct entry *entry);
/* Asks, and then trusts an entry that waits, or takes the trust in one back. */
void confirm_trust(struct panel *panel, const struct entry *entry);
