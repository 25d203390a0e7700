/* claude_schema.h: the values for which Claude Code ignores a whole settings file. */
#pragma once

#include "platform/base/json.h"

/* The first of them, as in "a value in model that is not a string"; or NULL. */
const char *claude_schema_fault(struct arena *arena, const cJSON *settings);
