/* scrub.h: taking the secrets out of a command's environment. */
#pragma once

#include "platform/base/arena.h"

/* What is left of a variable's value after the scrub: NULL if it is removed. */
const char *scrub_value(struct arena *arena, const char *name, const char *value);
