/* random.c: the kernel's random bytes. */
#include "platform/base/random.h"

#include <stdlib.h>
#include <sys/random.h>

void random_bytes(void *bytes, size_t size) {
	if (getentropy(bytes, size) != 0)
		abort();
}
