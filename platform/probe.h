/* probe.h: what this kernel lets Cordon do, found by trying. */
#pragma once

#include "platform/base/arena.h"
#include "platform/base/error.h"

struct probe {
	const char *name;
	bool required, works;
	const char *detail; /* what it is for; if it fails, why and what is lost */
	const char *cure;
};

typedef VEC(struct probe) probes;

/* Tries each feature in a child process. host_processes: a fresh /proc is not required. */
probes probe_all(struct arena *arena, bool host_processes);

/* Quick enough for every start. */
bool probe_broker(struct error *err);
