/* preset.h: sandbox.credentials.preset, which hides the usual credential stores. */
#pragma once

#include "engine/settings/settings.h"

/* A step of loading, before the locks: adds a denyRead entry for each store. */
void preset_settle(struct settings *settings);
/* The entry that turns the preset on, or NULL. */
const struct entry *preset_in_force(const struct settings *settings);
/* Where those stores would be. */
strings preset_stores(struct arena *arena, const struct places *places);
/* The files in those stores that hold no secret, and that the preset leaves in sight. */
strings preset_exceptions(struct arena *arena, const struct places *places);
/* The profile that lets a command use the keys in the store without reading them, or NULL. */
const char *preset_profile_for(const struct entry *store);
