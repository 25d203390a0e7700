/* exclude.h: which calls leave the sandbox. Anything that could smuggle more along stays inside. */
#pragma once

#include "engine/gate/analysis.h"

/* If excludedCommands covers every command of the call, the entry for the first; else NULL. */
const struct entry *exclude_find_entry(const struct analysis *analysis);
