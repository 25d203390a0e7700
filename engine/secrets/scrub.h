/* scrub.h: telling secrets from other variables, by name and by shape. */
#pragma once

#include "platform/base/arena.h"

bool looks_secret(const char *name, const char *value);
/* What is left of a variable's value after the scrub: NULL if it is removed. */
const char *scrub_value(struct arena *arena, const char *name, const char *value);
