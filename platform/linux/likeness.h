/* likeness.h: files of the sandbox's own that lstat() takes for others. */
#pragma once

#include "platform/linux/layout.h"

/* Creates what stands for a hidden or masked file. Only a mask can be read. */
bool likeness_create(int directory, const char *name, const struct mount *mount);
