/* overview_json.h: the whole policy as JSON, for "cordon config" and "cordon serve". */
#pragma once

#include "engine/policy/paths.h"

cJSON *overview_json(const struct paths *paths);
