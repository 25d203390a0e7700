/* state_lock.h: one writer of settings and trust at a time. */
#pragma once

#include "engine/settings/places.h"

/* Returns a descriptor to close, or -1. */
int state_lock(const struct places *places, struct error *err);
