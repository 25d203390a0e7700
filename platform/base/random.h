/* random.h: the kernel's random bytes. */
#pragma once

#include <stddef.h>

void random_bytes(void *bytes, size_t size);
