/* edit_path.h: a relative path that was typed in a subdirectory of the project. */
#pragma once

#include "engine/settings/edit.h"

/*
 * Where the file's relative paths start at the working directory, such a path would mean another
 * from each, so this writes it out in the edit. Returns what the person should know, or NULL.
 */
const char *edit_settle_paths(struct arena *arena, const struct settings *settings,
			      enum scope scope, struct edit *edit);
