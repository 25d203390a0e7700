/* session_hooks.h: what a run does when its session speaks. */
#pragma once

#include "engine/run/run.h"
#include "engine/session/client.h"

struct client_hooks session_hooks_for(struct run *run);
