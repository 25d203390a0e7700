/* trust.h: asking about the repository's entries that wait for trust. */
#pragma once

#include <stdbool.h>

#include "engine/settings/settings.h"

struct panel;

/* Records an answer about these entries of the repository's, and says how it went. */
bool panel_trust(struct panel *panel, const entries *list, bool trusted);
/* Asks about all that wait. */
void panel_review_trust(struct panel *panel);
