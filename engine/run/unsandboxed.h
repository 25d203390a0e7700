/* unsandboxed.h: running an approved command outside the sandbox. */
#pragma once

#include "engine/run/run.h"

/* Ends this process as the command ends. Returns a status only if it could not be started. */
int unsandboxed_execute(const struct run_options *options, const strings *environment);
