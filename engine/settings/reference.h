/* reference.h: the key table, for people and for editors. */
#pragma once

#include "platform/base/json.h"

/* [{"name", "type", "default", "scopes", "help"}], all as text. */
cJSON *reference_keys(void);
/* A JSON Schema of a settings file. */
cJSON *reference_schema(void);
