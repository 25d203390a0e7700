/* husky.h: letting husky's installer run again, though its hooks are protected. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/run/report/report.h"

/* Changes the plan's rules, if the command line could start the installer. NULL: any could. */
void husky_prepare(struct plan *plan, struct paths *paths, const char *line);
/* Drops what the command wrote there, and says so unless it was there already. */
void husky_finish(struct report *report, const struct plan *plan, const struct paths *paths);
