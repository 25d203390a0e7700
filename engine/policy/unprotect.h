/* unprotect.h: the built-in protections that cordon.unprotect lifts. */
#pragma once

#include "engine/policy/paths.h"

#define AGENT_PROMPTS "commands agents skills"
#define AGENT_WORKTREES ".claude/worktrees"

/* For a caller whose protection of path may be lifted: whether it is. That is then noted. */
bool unprotect_lifts(struct paths *paths, const char *path);
/* The same for a hook, which must be a file that git tracks. */
bool unprotect_lifts_hook(struct paths *paths, const char *path);
/* Call once all rules are there: deals with the entries that lifted nothing. */
void unprotect_settle(struct paths *paths);
/* The entry that would make a protected path writable, or NULL. */
const char *unprotect_entry_for(struct arena *arena, const struct paths *paths, const char *path);
