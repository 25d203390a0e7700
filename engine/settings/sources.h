/* sources.h: finding and parsing the documents of each scope. */
#pragma once

#include "engine/settings/settings.h"

/* With previous, a file that has broken or vanished keeps the content it had there. */
void sources_find(struct settings *settings, const struct settings *previous);
/* Whether a file has changed since the settings were loaded. */
bool settings_stale(const struct settings *settings);
