/* edit_path.h: a relative path that was typed in a subdirectory of the project. */
#pragma once

#include "engine/settings/edit.h"

/*
 * If the file's relative paths start at the working directory, this puts the full path in the edit:
 * "../.." would otherwise climb as commands start higher. Returns what to tell the person, or NULL.
 */
const char *edit_settle_paths(struct arena *arena, const struct settings *settings,
			      enum scope scope, struct edit *edit);
