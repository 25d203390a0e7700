/* meter.h: how fast bytes have moved lately. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { METER_SPANS = 8 };

/* Zero-initialise one to start it. Time is counted in spans, whose length the caller chooses. */
struct meter {
	uint64_t newest;
	uint64_t bytes[METER_SPANS];
};

void meter_add(struct meter *meter, uint64_t span, uint64_t bytes);
/* 0 for a span that is too long ago. */
uint64_t meter_read(const struct meter *meter, uint64_t span);
