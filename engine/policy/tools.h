/* tools.h: where tools keep their caches and temp files, and where they go in the sandbox. */
#pragma once

#include "engine/policy/paths.h"

/* Adds the caches' rules, and fills in tool_variables. Call once all other rules are there. */
void paths_add_tools(struct paths *paths);

/* Whether it retries for minutes, in silence, where /tmp is read-only. */
bool tool_hangs_without_tmp(const char *program);
