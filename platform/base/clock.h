/* clock.h: time, in milliseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

int64_t timespec_ms(struct timespec time);
/* By a clock that never jumps. */
uint64_t now_ms(void);
/* As a timeout for poll(): -1 if the time is 0, which is never. */
int ms_until(uint64_t time);
/* Of two times from now_ms(), where 0 is never. */
static inline uint64_t sooner(uint64_t a, uint64_t b) {
	return a == 0 || (b != 0 && b < a) ? b : a;
}
