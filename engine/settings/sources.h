/* sources.h: finding and parsing the documents of each scope. */
#pragma once

#include "engine/settings/settings.h"

/* With previous, a file that has broken or vanished keeps the content it had there. */
void sources_find(struct settings *settings, const struct settings *previous);
/*
 * Adds the user's own profile of that name, or else the built-in one, and leaves it unread. With
 * neither, the source is empty and nothing runs. choice is the entry that names it, or NULL.
 */
struct source *sources_add_profile(struct settings *settings, const struct settings *previous,
				   enum scope scope, const char *name, const struct entry *choice);
/* Whether a file has changed since the settings were loaded. */
bool settings_stale(const struct settings *settings);
