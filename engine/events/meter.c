/* meter.c: how fast bytes have moved lately. */

#include "engine/events/meter.h"

void meter_add(struct meter *meter, uint64_t span, uint64_t bytes) {
	for (uint64_t old = 0; old < METER_SPANS && meter->newest + old < span; old++)
		meter->bytes[(span - old) % METER_SPANS] = 0;
	meter->newest = span;
	meter->bytes[span % METER_SPANS] += bytes;
}

uint64_t meter_read(const struct meter *meter, uint64_t span) {
	return meter->newest - span < METER_SPANS ? meter->bytes[span % METER_SPANS] : 0;
}
