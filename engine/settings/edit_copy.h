/* edit_copy.h: an entry as another scope has to write it, to mean the same. */
#pragma once

#include "engine/settings/edit.h"

/*
 * Makes the edit that gives the scope's usual file this entry, with a relative path written out.
 * False if the scope cannot say the same.
 */
bool edit_copy(struct arena *arena, const struct settings *settings, const struct entry *entry,
	       enum scope scope, struct edit *edit, struct notice *objection);
