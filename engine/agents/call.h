/* call.h: an agent's call from end to end: decide, ask, remember, run. */
#pragma once

#include "engine/gate/gate.h"
#include "engine/run/run.h"

/*
 * The call starts in the current directory. If it runs, this process ends as it does; otherwise
 * the exit status is returned. Unless result_fd is 0, it gets a line of JSON with the verdict,
 * and after a sandboxed command another, with the violations and warnings. If it is a pipe, the
 * command ends when its reader does.
 */
int call_run(const struct settings_options *settings_options, struct run_options *options,
	     struct call call, int result_fd);
/* What follows a call's stderr when something was refused. */
const char *violations_block(struct arena *arena, const strings *violations);
