/* git_keys.h: held git keys, as changes to review. */
#pragma once

#include "engine/changes/change.h"

extern const struct change_source git_keys_source;
