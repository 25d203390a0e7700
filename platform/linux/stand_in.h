/* stand_in.h: empty files that stand where a placeholder would mislead the host. */
#pragma once

#include "platform/linux/layout.h"

/* Creates or joins each. Returns false if one is missing. */
bool stand_ins_create(struct layout *layout);
/* Removes those that are still empty, and that no other sandbox uses. */
void stand_ins_remove(struct layout *layout);
