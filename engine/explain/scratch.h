/* scratch.h: a new directory for the state of doctor's runs, so that doctor changes nothing. */
#pragma once

#include "platform/base/arena.h"

struct scratch {
	const char *path;
	const char *earlier[2]; /* the values of the variables that now lead there */
};

bool scratch_enter(struct arena *arena, struct scratch *scratch);
void scratch_leave(const struct scratch *scratch);
