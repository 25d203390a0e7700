/* path_events.h: what init saw happen to paths, put into words and proposals. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/run/report/report.h"
#include "platform/sandbox.h"

void path_event_report(struct report *report, const struct paths *paths,
		       const struct sandbox_event *event);
