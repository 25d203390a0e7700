/* clock.c: time, in milliseconds. */
#include "platform/base/clock.h"

#include <limits.h>
#include <time.h>

int64_t timespec_ms(struct timespec time) {
	return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

uint64_t now_ms(void) {
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)timespec_ms(now);
}

int ms_until(uint64_t time) {
	uint64_t now = now_ms();

	if (time == 0)
		return -1;
	return time <= now ? 0 : time - now < INT_MAX ? (int)(time - now) : INT_MAX;
}
