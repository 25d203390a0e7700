/* init.h: process 1 of a sandbox. */
#pragma once

#include "platform/base/error.h"

/* If err already holds a failure, init only reports it. */
__attribute__((noreturn)) void init_main(int channel, const int *keep_fds, size_t keep_count,
					 struct error *err);
