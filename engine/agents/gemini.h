/* gemini.h: whether gemini will run the hook that is installed in it. */
#pragma once

#include "engine/settings/places.h"

/* The key and the file that turn the hook with that line off, or NULL. */
const char *gemini_find_hook_off(struct arena *arena, const struct places *places,
				 const char *line);
/* Whether it reads the settings of the directory that it starts in. */
bool gemini_trusts_folder(struct arena *arena, const struct places *places);
