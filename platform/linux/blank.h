/* blank.h: empty files and directories that are there to be mounted on. */
#pragma once

#include "platform/linux/layout.h"

/* Creates or joins each. Returns false if one is missing. */
bool blanks_create(struct layout *layout);
/* Removes those that are still empty, and that no other sandbox uses. */
void blanks_remove(struct layout *layout);
