/* fixed_ports.h: host ports where there is no broker: each is a listener inside. */
#pragma once

#include "engine/policy/hosts.h"
#include "engine/run/localhost/publish.h"
#include "platform/plan.h"

/* Adds the ports to switches, and returns their entries in the same order. */
host_patterns fixed_ports_plan(struct arena *arena, const struct settings *settings,
			       const struct publisher *publisher, struct plan_switches *switches,
			       bool quiet);
