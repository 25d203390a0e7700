/* lock.h: git's lock on a file, which is another with ".lock" after its name. */
#pragma once

#include "platform/base/error.h"

/* Waits a second at most. Returns the new file, open for writing, or -1. */
int git_lock(int directory, const char *lock_name, struct error *err);
