/* profiles.h: named fragments of settings: the built-in ones, and the user's own. */
#pragma once

#include "engine/settings/places.h"

struct built_in_profile {
	const char *name, *text;
};

/* Made of assets/profiles by the build. The last has no name. */
extern const struct built_in_profile built_in_profiles[];

/* Where the user's own are. It may not exist. */
const char *profiles_directory(struct arena *arena, const struct places *places);
/* Of both kinds, sorted. */
strings profile_names(struct arena *arena, const struct places *places);
/* Where the user's own of that name would be; NULL if no profile can have the name. */
const char *profile_file(struct arena *arena, const struct places *places, const char *name);
/* NULL if none of that name is built in. */
const char *profile_built_in_text(const char *name);
