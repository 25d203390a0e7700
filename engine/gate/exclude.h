/* exclude.h: which calls excludedCommands lets out of the sandbox. In doubt, a call stays in. */
#pragma once

#include "engine/gate/analysis.h"

/* If excludedCommands covers every command of the call, the entry for the first; else NULL. */
const struct entry *exclude_find_entry(const struct analysis *analysis);
