/* staged.h: a stage as a source of changes. */
#pragma once

#include "engine/changes/change.h"

extern const struct change_source stage_source;

/* Fails if an apply or an undo in this stage was cut short. Until then no command may write it. */
bool staged_check_settled(const struct places *places, const char *name, struct error *err);
/* The stage that the last apply took changes from, or NULL. */
const char *staged_last_applied(struct review *review);
