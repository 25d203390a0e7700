/* repository.h: what a repository that the command created would make the host run. */
#pragma once

#include "engine/run/report.h"

/* git is the path of its .git. */
void repository_inspect_new(struct report *report, const char *git);
