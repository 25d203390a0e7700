/* unsandboxed.h: running an approved command outside the sandbox. */
#pragma once

#include "platform/base/arena.h"

/* Ends this process as the command ends. Returns a status only if it could not be started. */
int unsandboxed_execute(const strings *argv, const strings *environment, uint64_t timeout_ms);
