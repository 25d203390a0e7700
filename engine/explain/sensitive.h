/* sensitive.h: where a write leads to code that runs on the host. */
#pragma once

#include "engine/settings/places.h"

/* Writing at, above or below these runs code on the host, though no rule protects them. */
strings sensitive_places(struct arena *arena, const struct places *places);
/* Whether some program obeys a file or directory of this name, wherever it is. */
bool is_dangerous_name(const char *name);
bool has_dangerous_name(const strings *names);
/* Whether path is, holds or lies in such a place or name. */
bool is_sensitive(struct arena *arena, const struct places *places, const char *path);
