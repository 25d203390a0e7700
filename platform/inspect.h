/* inspect.h: what the system says of other processes. */
#pragma once

#include <sys/types.h>

#include "platform/base/arena.h"

/* NULL if it cannot be read. */
const char *inspect_directory(struct arena *arena, pid_t pid);
/* None if they cannot be read. */
strings inspect_arguments(struct arena *arena, pid_t pid);
/* The names of the first few dozen, parents before their children; none if they cannot be seen. */
strings inspect_descendants(struct arena *arena, pid_t pid);
/* With the id, it tells a process from all earlier ones. 0 if there is no such process. */
uint64_t inspect_start_time(pid_t pid);
/* Whether this process runs in one of Cordon's sandboxes. No variable can make it seem so. */
bool inspect_is_sandboxed(void);
