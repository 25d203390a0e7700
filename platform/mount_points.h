/* mount_points.h: where file systems are mounted. */
#pragma once

#include "platform/base/arena.h"

/* None if they cannot be listed. */
strings mount_points(struct arena *arena);
